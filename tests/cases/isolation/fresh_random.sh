echo $RANDOM $RANDOM $RANDOM
#| exit = 0

echo $RANDOM $RANDOM $RANDOM
#| stdout_differs = true
