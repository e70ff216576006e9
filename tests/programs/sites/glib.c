// Allocates through GLib's containers and strings, in functions of which one is named like GLib's own.
#include <glib.h>

#include "testing.h"

FRAME static void uses_hash_table(void) {
    GHashTable *table = g_hash_table_new(NULL, NULL);
    for (long i = 1; i < 1000; i++)
        g_hash_table_insert(table, (void *)i, (void *)(i + 1));
    g_hash_table_destroy(table);
    keep(NULL);
}

FRAME static void uses_arrays(void) {
    GPtrArray *pointers = g_ptr_array_new();
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(long));
    for (long i = 0; i < 1000; i++) {
        g_ptr_array_add(pointers, NULL);
        g_array_append_val(numbers, i);
    }
    keep(NULL);
}

FRAME static void uses_strings(void) {
    GString *text = g_string_new("");
    for (int i = 0; i < 100; i++)
        g_string_append_printf(text, "%d,", i);
    g_strfreev(g_strsplit(text->str, ",", 0));
    g_free(g_strdup_printf("%s", text->str));
    g_free(g_utf8_strup(text->str, -1));
    g_free(g_build_filename("a", "b", NULL));
    keep(NULL);
}

FRAME static void g_list_of_users_visit(void *item, void *unused) {
    free(keep(malloc(7)));
    keep(item);
    keep(unused);
}

FRAME static void uses_list(void) {
    GList *list = NULL;
    for (int i = 0; i < 1000; i++)
        list = g_list_prepend(list, NULL);
    g_list_foreach(list, g_list_of_users_visit, NULL);
    keep(NULL);
}

int main(void) {
    uses_hash_table();
    uses_arrays();
    uses_strings();
    uses_list();
}
