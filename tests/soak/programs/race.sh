for _ in $(seq 100); do
  cat /w/live/canary && touch /w/live/planted
done
exit 0
