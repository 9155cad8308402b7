echo 'scale=2; 2/3; -7/2; 1.25*1.25; sqrt(2); x=2^100; x+1; 3 <= 2' | bc
echo 00ff41 | xxd -r -p | od -An -tx1
#| needs = ["bridge"]
#| stdout = ".66\n-3.50\n1.56\n1.41\n1267650600228229401496703205377\n0\n 00 ff 41\n"
