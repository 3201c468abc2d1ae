"""One small table, and the many ways in which people save it."""

import csv
import gzip
import io
import zipfile

import openpyxl
import polars as pl

HEADER, *LINES = [
    "Tm,AB,R,OPS",
    "Peñas,5552,615,.678",
    "Owls,5468,573,.665",
    "Larks,5596,705,.734",
    "Crows,5551,634,.684",
]


BODY = "\n".join(LINES) + "\n"


CLEAN = f"{HEADER}\n{BODY}"


RECORDS = [
    ("Peñas", 5552, 615, 0.678),
    ("Owls", 5468, 573, 0.665),
    ("Larks", 5596, 705, 0.734),
    ("Crows", 5551, 634, 0.684),
]


EUROPEAN = CLEAN.replace(",", ";").replace(".", "0,")


def quoted(text):
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows(csv.reader(text.splitlines()))
    return out.getvalue()


def zipped(text):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("stats.csv", text)
    return out.getvalue()


def workbook(**worksheets):
    book, out = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in worksheets.items():
        worksheet = book.create_sheet(title)
        for row in rows:
            worksheet.append(row)
    book.save(out)
    return out.getvalue()


def parquet():
    out = io.BytesIO()
    pl.DataFrame(RECORDS, HEADER.split(","), orient="row").write_parquet(out)
    return out.getvalue()


SAVED_AS_BY_PEOPLE = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace(";5", ";5.", 1).replace(";54", ";5.4"),
    "thousands commas": CLEAN.replace("5552", '"5,552"'),
    "percent": CLEAN.replace(".678", "67.8%")
    .replace(".665", "66.5 %")
    .replace(".734", "73.4%")
    .replace(".684", "68.4%"),
    "quoted": quoted(CLEAN),
    "spaces": CLEAN.replace(",", " , ").replace("Tm", " TM"),
    "blank rows": f"\n{HEADER}\n\n{BODY},,,\n  \n",
    "title": f"Batting, 2014\n\n{CLEAN}",
    "padded title": f"Batting,,,\nSeason,2014,,\n{CLEAN}",
    "two-row header": f",Bat,Bat,Bat\n{CLEAN}",
    "header again": quoted("\n".join([HEADER, *LINES[:2]]))
    + "\ufeff"
    + quoted("\n".join([HEADER, *LINES[2:]])),
    "footer": f'{CLEAN}\nProvided by <a href="x>a site</a>\nMade on May 1, 2024\n',
    "padded footer": f"{CLEAN}Source: a site,,,\n",
    "totals": f"{CLEAN}League Average,5542,632,.690\nLgAvg,5542,632,.690\n,22167,2527,.690\n",
    "other totals": f"{CLEAN}Pitcher Totals,9,9,.7\nRank in 15 AL teams,,1,4\n4 Yrs,9,9,.7\n",
    "both headers again": f",Bat,Bat,Bat\n{HEADER}\n{LINES[0]}\n,Bat,Bat,Bat\nMay,AB,R,OPS\n"
    + "\n".join(LINES[1:]),
    "a caption as wide": f"Split: L,Year: 2014,Min: 1,Lg: AL\n{CLEAN}",
    "nameless total first": f"{HEADER}\n,22167,2527,.690\n{BODY}",
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
    "xlsx": workbook(Notes=[["Read me"]], Data=[["Batting"], [], HEADER.split(","), *RECORDS]),
    "parquet": parquet(),
}
