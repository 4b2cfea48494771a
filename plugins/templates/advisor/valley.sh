#!/bin/sh
# Prints the height of a point in a curved valley.
# search: {key: x, type: FLOAT, range: [-2, 2]}
# search: {key: y, type: FLOAT, range: [-1, 3]}
for flag; do
  case $flag in
    --x=*) x=${flag#*=} ;;
    --y=*) y=${flag#*=} ;;
  esac
done
LC_ALL=C awk -v x="$x" -v y="$y" 'BEGIN { printf "{\"loss\": %g}\n", (1 - x) ^ 2 + 10 * (y - x * x) ^ 2 }'
