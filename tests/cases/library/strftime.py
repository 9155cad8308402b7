import time
from datetime import UTC, date, datetime

moment = datetime(2024, 3, 5, 7, 8, 9, 120, UTC)
print(moment.strftime("%l:%M %P|%-d|%_d|%e|%k|%-j|%_3m|%10Y|%^a|%#b|%#p|%^10B|%010A|%f"))
print(f"{moment:%c|%x|%X|%r|%R|%D|%F|%T|%Ey|%Od|%z|%Z|%%|%Q|é%-H|%}")
print([date(year, 1, 1).strftime("%G %g %V %U %W %u %w %C") for year in (2021, 2024)])
print(time.strftime("%s|%z|%Z|%-I%n%t", time.localtime(86_400)).encode())
print(time.strftime("%Z|%z", (2020, 1, 1, 0, 0, 0, 0, 1, 0)), time.strftime("", time.gmtime(0)))
print(time.strftime("%-d." * 5000, time.gmtime(0)) == "1." * 5000)
#| env = { TZ = "UTC" }
#| stdout = """
#|  7:08 am|5| 5| 5| 7|65|  3|0000002024|TUE|MAR|am|     MARCH|000Tuesday|000120
#| Tue Mar  5 07:08:09 2024|03/05/24|07:08:09|07:08:09 AM|07:08|03/05/24|2024-03-05|07:08:09|24|05|+0000|UTC|%|%Q|é7|%
#| ['2020 20 53 00 00 5 5 20', '2024 24 01 00 01 1 1 20']
#| b'86400|+0000|UTC|12\\n\\t'
#| UTC|+0000\u0020
#| True
#| """
