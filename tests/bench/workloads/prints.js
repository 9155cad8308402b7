const SIZE = 1000000;
for (let n = 0; n < SIZE; n++) console.log(n);
