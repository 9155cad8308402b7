class Noisy:
    def __del__(self):
        print("gone")


kept = Noisy()
print("end")
#| stdout = "end\ngone\n"
