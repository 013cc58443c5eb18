/* Each line of input is a message's index, a field's number and bytes in hex. Each answer is "refused", "passed"
 * where nothing is stored, "stored", or the first integer that is stored. */
#include <inttypes.h>
#include <pb_common.h>
#include <pb_decode.h>
#include <stdio.h>

#include "messages.h"

static void show(const pb_msgdesc_t *type, void *message, unsigned number) {
    pb_field_iter_t field;
    if (!pb_field_iter_begin(&field, type, message) || !pb_field_iter_find(&field, number) ||
        PB_ATYPE(field.type) == PB_ATYPE_CALLBACK) {
        puts("passed");
    } else if (PB_LTYPE(field.type) >= PB_LTYPE_VARINT && PB_LTYPE(field.type) <= PB_LTYPE_SVARINT) {
        uint64_t value = 0;
        memcpy(&value, field.pData, field.data_size); /* little-endian */
        printf("%" PRIu64 "\n", value);
    } else {
        puts("stored");
    }
}

int main(void) {
    static uint64_t message[8192];
    char hex[1024];
    pb_byte_t bytes[512];
    unsigned index, number;
    while (scanf("%u %u %1023s", &index, &number, hex) == 3) {
        size_t size = strlen(hex) / 2;
        for (size_t at = 0; at < size; at++) sscanf(hex + 2 * at, "%2hhx", bytes + at);
        memset(message, 0, sizeof message);
        pb_istream_t stream = pb_istream_from_buffer(bytes, size);
        if (pb_decode(&stream, MESSAGES[index], message)) {
            show(MESSAGES[index], message, number);
        } else {
            puts("refused");
        }
    }
    return 0;
}
