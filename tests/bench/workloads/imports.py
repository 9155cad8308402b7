import asyncio
import email.message
import http.cookies
import sqlite3
import tomllib
import unittest.mock
import xml.etree.ElementTree
import zipfile

print(len([asyncio, email, http, sqlite3, tomllib, unittest, xml, zipfile]))
