secret=42
echo 42 | tee /w/secret > /tmp/secret
#| how = "session"

echo "${secret-unset}"
cat /w/secret /tmp/secret 2>/dev/null || true
#| other_workspace = true
#| stdout = "unset\n"
