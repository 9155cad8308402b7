for n in $(seq 200); do echo x > "/w/$n" || exit 1; done
