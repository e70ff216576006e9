// Allocates through the containers and strings of Qt 5 or 6.
#include <QtCore/QHash>
#include <QtCore/QMap>
#include <QtCore/QStringList>
#include <QtCore/QVector>

#include "item.h"

FRAME void uses_lists() {
    QList<int> list;
    QVector<Item> items;
    for (int i = 0; i < 100; i++) {
        list.append(i);
        items.append(Item());
    }
}

FRAME void uses_maps() {
    QHash<int, int> hash;
    QMap<int, int> map;
    for (int i = 0; i < 100; i++)
        hash[i] = map[i];
}

FRAME void uses_strings() {
    QString text = QString::fromUtf8("text");
    for (int i = 0; i < 100; i++)
        text.append(QString("%1,").arg(i)).append(QString::number(i * 0.5)).append(QString::number(i));
    keep(text.split(',').join(';').toUpper().toUtf8().toBase64().data());
}

struct QStringCache {
    FRAME static void fill() {
        free(keep(malloc(7)));
        keep(nullptr);
    }
};

int main() {
    uses_lists();
    uses_maps();
    uses_strings();
    QStringCache::fill();
}
