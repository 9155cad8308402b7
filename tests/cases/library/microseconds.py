from datetime import datetime

moment, pattern = datetime(2024, 3, 5, 7, 8, 9, 120), "%S.%f %%f"
print(moment.strftime(pattern), f"{moment:%f %%f} %f {moment.strftime('%f',)}")
#| stdout = "09.000120 %f 000120 %f %f 000120\n"
