import hashlib

print(hashlib.pbkdf2_hmac("sha1", b"password", b"salt", 2, 25).hex()[:40])
#| stdout = "ea6c014dc72d6f8ccd1ed92ace1d41f0d8de8957\n"
