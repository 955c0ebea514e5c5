/* Lists of CPUs, and the choice of cores on a made-up machine. */
#include "linux/cpus.h"

#include "base/file.h"
#include "support.h"

/* Two nodes of four cores, with two threads each: CPU N and CPU N + 8 are one core. */
static void make_machine(void)
{
    for (int cpu = 0; cpu < 16; cpu++) {
        AUTO_FREE char *folder = text_format("cpu/cpu%d/topology", cpu);
        AUTO_FREE char *path = text_format("%s/thread_siblings_list", folder);
        AUTO_FREE char *siblings = text_format("%d,%d\n", cpu % 8, cpu % 8 + 8);

        folder_make_all(folder, 0755);
        put_file(path, siblings);
    }
    folder_make_all("node/node0", 0755);
    folder_make_all("node/node1", 0755);
    put_file("node/node0/cpulist", "0-3,8-11\n");
    put_file("node/node1/cpulist", "4-7,12-15\n");
}

static void expect_choice(const char *allowed, const char *taken, int count, const char *wanted)
{
    cpu_set_t sets[] = {cpus_parse(allowed), cpus_parse(taken), {{0}}};
    int room = cpus_choose(".", &sets[0], &sets[1], count, &sets[2]);
    AUTO_FREE char *chosen = cpus_format(&sets[2]);

    assert_string_equal(chosen, wanted);
    assert_int_equal(room >= count, *wanted != '\0');
}

TEST(whole_cores_are_chosen_on_the_fullest_node_that_has_room)
{
    make_machine();
    expect_choice("0-15", "", 1, "0,8");
    expect_choice("0-15", "", 3, "0-1,8-9");
    expect_choice("0-15", "4", 2, "5,13");
    expect_choice("0-15", "0-1", 6, "4-6,12-14");
    expect_choice("0-15", "0-1", 10, "2,4-7,10,12-15");
    expect_choice("0-15", "8", 15, "");
    expect_choice("2-5", "", 3, "2-4");
}

TEST(any_set_reads_back)
{
    for (int round = 0; round < 300; round++) {
        cpu_set_t cpus = {0};

        for (size_t left = random_below(900); left > 0; left--)
            CPU_SET(random_below(CPU_SETSIZE), &cpus);

        AUTO_FREE char *list = cpus_format(&cpus);
        cpu_set_t back = cpus_parse(list);

        check(CPU_EQUAL(&cpus, &back), "%s", list);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE_IN_FOLDER(whole_cores_are_chosen_on_the_fullest_node_that_has_room),
        CASE(any_set_reads_back),
    };

    return RUN(tests);
}
