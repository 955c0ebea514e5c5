#include "base/memory.h"
#include "fuzz.h"
#include "queue/tasks/binding.h"
#include "queue/tasks/multi_prog.h"
#include "queue/tasks/pmi_message.h"

#include <stdlib.h>

void fuzz(char *text, size_t length)
{
    __attribute__((cleanup(multi_prog_free))) struct multi_prog programs = {0};
    __attribute__((cleanup(binding_free))) struct binding binding = {0};

    if (multi_prog_parse(text, 4, &programs) == 0) {
        AUTO_STRINGS struct strings command = multi_prog_command(&programs, 3);

        expect(command.count > 0);
    }
    if (binding_parse_cpus(text, &binding.cpus) == 0)
        expect(binding.cpus.kind != BIND_LISTED || binding.cpus.set_count);
    if (binding_parse_gpus(text, &binding.gpus) == 0)
        expect(binding.gpus.kind != BIND_SINGLE || binding.gpus.count > 0);
    for (int version = 1; version <= 2; version++) {
        AUTO_STRINGS struct strings items = {0};

        expect(pmi_message_parse(version, text, length, &items) <= (ssize_t)length);
    }
}
