# What a bash that evaluates code needs. The host sends it commands on its standard input.

__runpen_kit=${BASH_SOURCE[0]%/*}

# Sends its arguments to the host, as one message.
__runpen_send() {
  local LC_ALL=C field length=0 head
  for field; do length=$((length + ${#field} + 1)); done
  printf -v head '\\x%02x' $((length & 255)) $((length >> 8 & 255)) $((length >> 16 & 255)) $((length >> 24))
  { printf %b "$head" && printf '%s\0' "$@"; } >&100
}

__runpen_export() {
  if [[ $1 == PATH ]]; then export "PATH=$2:$__runpen_kit"; else export -- "$1=$2" 2>/dev/null; fi
}

# Fails, and tells the host, unless all of the code parses. Bash would run the part before an error.
__runpen_parses() {
  local complaint status=0
  complaint=$(LC_ALL=C "$BASH" -O extglob -n 2>&1 <<<"$__runpen_code") || status=$?
  if [[ $1 == session && $complaint == *@(unexpected EOF|unexpected end of file|by end-of-file)* ]]; then
    __runpen_send incomplete "$complaint"
  elif ((status)); then
    printf '%s\n' "$complaint" >&2
    __runpen_send syntax "$complaint"
  else
    return 0
  fi
  return 1
}
