const again = () => again() + 1;
try {
  again();
} catch (error) {
  console.log(error instanceof RangeError);
}
//| stdout = "true\n"
