/* Runs a shader with a thread for each invocation of a workgroup. Each argument after the number
 * of workgroups is a file that holds one binding, and is changed in place. */
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MEMORY(array) ((struct memory){(unsigned char *)(array), sizeof(array)})

enum { INVOCATIONS = SIZE_X * SIZE_Y * SIZE_Z, BINDINGS = 32 };

struct memory {
    unsigned char *bytes;
    size_t size;
};

struct invocation {
    pthread_t thread;
    uint32_t index, scratch[SCRATCH_SIZE / 4 + 1];
};

static struct memory buffers[BINDINGS];
static struct invocation invocations[INVOCATIONS];
static uint32_t shared[SHARED_SIZE / 4 + 1], workgroup, workgroups;
static pthread_barrier_t barrier;

static struct memory buffer(uint32_t binding) {
    return binding < BINDINGS ? buffers[binding] : (struct memory){0};
}

/* An access that is out of bounds goes to a word that nothing else uses. */
static uint32_t *word(struct memory memory, uint32_t offset) {
    static _Thread_local uint32_t nowhere;
    return offset + 4ull <= memory.size ? (uint32_t *)(memory.bytes + offset) : &nowhere;
}

static float as_float(uint32_t bits) {
    return (union { uint32_t bits; float value; }){.bits = bits}.value;
}

static uint32_t as_bits(float value) {
    return (union { uint32_t bits; float value; }){.value = value}.bits;
}

/* Wide enough that no product or quotient overflows. */
static int64_t sign(uint32_t bits) { return (int32_t)bits; }
static uint32_t mask(uint32_t count) { return (1ull << MIN(count, 32)) - 1; }
static uint32_t highest_bit(uint32_t bits) { return bits ? 31 - __builtin_clz(bits) : -1; }

static uint32_t reverse(uint32_t bits) {
    uint32_t reversed = 0;
    for (int bit = 0; bit < 32; bit++)
        reversed = reversed << 1 | (bits >> bit & 1);
    return reversed;
}

static void shader(struct invocation *self);

static void *start(void *self) {
    shader(self);
    return NULL;
}

int main(int argc, char **argv) {
    if (argc < 2 || argc - 2 > BINDINGS)
        return fprintf(stderr, "usage: %s WORKGROUPS BINDING_FILE...\n", argv[0]), 2;
    for (int binding = 0; binding < argc - 2; binding++) {
        int file = open(argv[binding + 2], O_RDWR);
        off_t size = lseek(file, 0, SEEK_END);
        void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        if (bytes == MAP_FAILED)
            return perror(argv[binding + 2]), 1;
        buffers[binding] = (struct memory){bytes, size};
    }
    pthread_barrier_init(&barrier, NULL, INVOCATIONS);
    for (workgroups = atoi(argv[1]); workgroup < workgroups; workgroup++) {
        for (uint32_t index = 0; index < INVOCATIONS; index++) {
            invocations[index].index = index;
            if (pthread_create(&invocations[index].thread, NULL, start, &invocations[index]))
                return fputs("cannot start a thread\n", stderr), 1;
        }
        for (uint32_t index = 0; index < INVOCATIONS; index++)
            pthread_join(invocations[index].thread, NULL);
    }
}
