/* Uses the library as an engine would. Usage: client IN.spv OUT.spv [leak] */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rnir.h"

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(2)))

static char shader[1 << 16];
static size_t shader_size;
static RnirOptimizer *shared;
static RnirResult *expected;

static RnirResult *succeeds(RnirResult *result) {
    if (rnir_result_error(result)) fprintf(stderr, "%s\n", rnir_result_error(result));
    CHECK(!rnir_result_error(result));
    CHECK((uintptr_t)rnir_result_data(result) % 4 == 0);
    return result;
}

/* Frees the result. */
static int fails_with(RnirResult *result, const char *text) {
    const char *error = rnir_result_error(result);
    int matches = error && strstr(error, text) && !rnir_result_data(result) && !rnir_result_size(result);
    rnir_result_free(result);
    return matches;
}

/* Frees the result. */
static int is_expected(RnirResult *result) {
    size_t size = rnir_result_size(succeeds(result));
    int equal = size == rnir_result_size(expected) &&
                !memcmp(rnir_result_data(result), rnir_result_data(expected), size);
    rnir_result_free(result);
    return equal;
}

static RnirResult *optimize_with(RnirOptions options) {
    RnirOptimizer *optimizer = rnir_optimizer_new(&options);
    RnirResult *result = rnir_optimize(optimizer, shader, shader_size);
    rnir_optimizer_free(optimizer);
    return result;
}

/* Whether the shader, optimized with these flags and shown as text, mentions the name. */
static int keeps(uint32_t flags, const char *name) {
    RnirResult *text = succeeds(optimize_with((RnirOptions){.flags = flags, .form = RNIR_FORM_NIR}));
    CHECK(strlen(rnir_result_data(text)) == rnir_result_size(text));
    int found = strstr(rnir_result_data(text), name) != NULL;
    rnir_result_free(text);
    return found;
}

static void test_flags(void) {
    CHECK(keeps(0, "results") && !keeps(RNIR_STRIP, "results"));
    CHECK(!keeps(0, "idle_image") && keeps(RNIR_KEEP_BINDINGS, "idle_image"));
    CHECK(!keeps(0, "IDLE_CONSTANT") && keeps(RNIR_KEEP_SPEC_CONSTANTS, "IDLE_CONSTANT"));
}

static void test_errors(void) {
    CHECK(fails_with(rnir_optimize(NULL, NULL, 0), "empty"));
    CHECK(fails_with(rnir_optimize(NULL, NULL, 8), "NULL"));
    CHECK(fails_with(rnir_convert(shared, "DXBC....", 8), "DXIL"));
    CHECK(fails_with(optimize_with((RnirOptions){.passes = "optimise"}), "did you mean `optimize`"));
    CHECK(fails_with(optimize_with((RnirOptions){.form = 9}), "unknown form"));
    CHECK(fails_with(optimize_with((RnirOptions){.flags = 1u << 31}), "unknown flags"));
    RnirLimit small = {RNIR_LIMIT_FILE_SIZE, 100};
    CHECK(fails_with(optimize_with((RnirOptions){.limits = &small, .limit_count = 1}), "limit"));
    for (size_t size = 0; size < shader_size; size += 13)
        CHECK(fails_with(rnir_optimize(shared, shader, size), ""));
}

static void test_forms(void) {
    for (uint32_t form = RNIR_FORM_NIR; form <= RNIR_FORM_NIRB; form++) {
        RnirResult *stored = succeeds(optimize_with((RnirOptions){.form = form}));
        CHECK(is_expected(rnir_convert(NULL, rnir_result_data(stored), rnir_result_size(stored))));
        rnir_result_free(stored);
    }
    char *unaligned = malloc(shader_size + 1);
    memcpy(unaligned + 1, shader, shader_size);
    CHECK(is_expected(rnir_optimize(shared, unaligned + 1, shader_size)));
    free(unaligned);
}

static void *optimize_often(void *unused) {
    for (int round = 0; round < 20; round++) CHECK(is_expected(rnir_optimize(shared, shader, shader_size)));
    return unused;
}

static void test_threads(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) CHECK(!pthread_create(&threads[i], NULL, optimize_often, NULL));
    for (int i = 0; i < 4; i++) CHECK(!pthread_join(threads[i], NULL));
}

static void write_specialized(const char *path) {
    RnirSpecConstant constants[] = {{0, 1}, {1, 21}, {99, 0}};
    RnirResult *result = succeeds(rnir_specialize(shared, shader, shader_size, constants, 3));
    FILE *file = fopen(path, "wb");
    CHECK(file && fwrite(rnir_result_data(result), rnir_result_size(result), 1, file) == 1);
    fclose(file);
    rnir_result_free(result);
}

static uint32_t find(void *user, const char *path, const char *from, uint32_t is_relative, RnirSource *found) {
    CHECK(!strcmp(from, "lit.frag") && is_relative);
    *found = (RnirSource){path, user, strlen(user)};
    return !strcmp(path, "gain.glsl");
}

static RnirResult *compile(const char *text, const RnirSourceOptions *options) {
    RnirOptions as_text = {.form = RNIR_FORM_NIR};
    RnirOptimizer *optimizer = rnir_optimizer_new(&as_text);
    RnirResult *result = rnir_compile(optimizer, &(RnirSource){"lit.frag", text, strlen(text)}, options);
    rnir_optimizer_free(optimizer);
    return result;
}

static void test_sources(void) {
    const char *lit = "#version 450\n#include \"gain.glsl\"\nout float color;\n"
                      "void main() { color = BASE * GAIN; switch (1) { case 1: } }";
    const char *defines[] = {"BASE=3.0"};
    RnirSourceOptions options = {.flags = RNIR_SOURCE_AUTO_MAP_LOCATIONS, .defines = defines, .define_count = 1,
                                 .include = find, .user = "const float GAIN = 7.0;"};
    RnirResult *result = succeeds(compile(lit, &options));
    CHECK(strstr(rnir_result_data(result), "store_deref @color, 21.0"));
    CHECK(strstr(rnir_result_warnings(result), "lit.frag:4:"));
    rnir_result_free(result);

    CHECK(fails_with(compile("#version 450\n#include \"other\"", &options), "cannot include `other`"));
    CHECK(fails_with(compile("#version 450\nvoid main() { x; }", NULL), "lit.frag:2:15"));
    CHECK(fails_with(rnir_compile(NULL, NULL, NULL), "NULL"));
    options.target_env = "metal";
    CHECK(fails_with(compile(lit, &options), "vulkan1.0"));
}

int main(int argc, char **argv) {
    FILE *file = fopen(argv[1], "rb");
    CHECK(file);
    shader_size = fread(shader, 1, sizeof shader, file);
    fclose(file);

    shared = rnir_optimizer_new(NULL);
    expected = succeeds(rnir_optimize(NULL, shader, shader_size));
    CHECK(rnir_result_size(expected) < shader_size);
    test_flags();
    test_errors();
    test_forms();
    test_threads();
    test_sources();
    write_specialized(argv[2]);
    for (int leaks = argc > 3 ? 8 : 0; leaks > 0; leaks--) rnir_optimize(shared, shader, shader_size);

    rnir_result_free(expected);
    rnir_result_free(NULL);
    rnir_optimizer_free(shared);
    rnir_optimizer_free(NULL);
    puts(rnir_version());
    return 0;
}
