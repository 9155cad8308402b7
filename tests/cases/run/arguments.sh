printf '[%s]' "$0" "$@" "$GREETING" "${CARGO_MANIFEST_DIR-unset}" "$PWD"
#| how = "file"
#| args = ["a b", "", "$(echo no)"]
#| env = { GREETING = "é $HOME" }
#| stdout = "[/w/main.sh][a b][][$(echo no)][é $HOME][unset][/w]"
