import json
import zlib


def record(i):
    return {"id": i, "name": "user%06d" % i, "score": i * 0.25,
            "tags": ["t%d" % (i * k % 97) for k in range(5)],
            "pos": {"x": i % 1000, "y": i * 7 % 1000}}


doc = [record(i) for i in range(20000)]
for _ in range(6):
    text = json.dumps(doc, sort_keys=True)
    doc = json.loads(text)
print(len(text), zlib.crc32(text.encode()))
