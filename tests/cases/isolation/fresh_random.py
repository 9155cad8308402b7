import random

print(random.random())
#| exit = 0

import random

print(random.random())
#| stdout_differs = true

import uuid

print(uuid.uuid4())
#| exit = 0

import uuid

print(uuid.uuid4())
#| stdout_differs = true

import tempfile

print(tempfile.mkdtemp())
#| exit = 0

import tempfile

print(tempfile.mkdtemp())
#| stdout_differs = true
