printf 'a: 1\nb: two\n' > plain.yml
yq -i '.a = 2' plain.yml
printf '# why\na: 1\n' > comment.yml
yq -i '.a = 2' comment.yml
#| needs = ["bridge"]
#| exit = 1
#| stderr_has = ["would not keep the comments"]
#| files = { "/w/plain.yml" = "a: 2\nb: two\n", "/w/comment.yml" = "# why\na: 1\n" }

printf 'a: 1\nversion: 1.10\n' > number.yml
yq -i '.a = 2' number.yml
#| exit = 1
#| stderr_has = ["would not keep `1.10`"]
#| files = { "/w/number.yml" = "a: 1\nversion: 1.10\n" }
