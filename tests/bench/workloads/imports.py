import asyncio
import email.message
import http.cookies
import statistics
import tomllib
import unittest.mock
import xml.etree.ElementTree
import zipfile

print(len([asyncio, email, http, statistics, tomllib, unittest, xml, zipfile]))
