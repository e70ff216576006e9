/* The zone socket's parser, and the collector behind it. The input is what two clients send, each a packet in turn. */
#include <string.h>

#include "base/text.h"
#include "profiler/collect/zone_socket/inbox.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/profiler/fake_image.h"

static void check_name(const char *name) {
    char *valid = lp_text_valid_utf8(name ? name : "");
    if (name && strcmp(valid, name) != 0)
        abort();
    free(valid);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct fake_image *fake = fake_image_create(1);
    struct lp_zone_inbox inbox = {PTHREAD_MUTEX_INITIALIZER};
    struct lp_cursor in = lp_cursor_over(bytes, size);
    struct lp_packet packet = {0};
    for (enum lp_packet_kind kind; (kind = lp_take_packet(&in, &packet)) != LP_PACKET_INCOMPLETE; packet.client ^= 1) {
        check_name(packet.name);
        if (kind == LP_PACKET_FAULTY) {
            free(packet.name);
            break;
        }
        lp_zone_inbox_post(&inbox, packet);
    }
    for (uint32_t client = 0; client < 2; client++)
        lp_zone_inbox_post(&inbox, (struct lp_packet){LP_PACKET_FAREWELL, client});
    lp_zone_inbox_finish(&inbox, &fake->collection);

    int64_t depth = 0;
    LP_VECTOR_EACH (event, &fake->kept.events)
        if ((depth += (event->kind == LP_EVENT_ZONE_BEGIN) - (event->kind == LP_EVENT_ZONE_END)) < 0)
            abort();
    if (depth != 0)
        abort();
    fake_image_destroy(fake);
    return 0;
}
