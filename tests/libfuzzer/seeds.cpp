// Writes small files of each format into the current folder, for the `readers` target to start from.
#include "tools/formats/formats.hpp"

#include <fmt/os.h>

using namespace hlsc;

int main() {
    int count = 0;
    const auto save = [&](std::string_view bytes) {
        fmt::output_file(fmt::format("seed-{}", ++count)).print("{}", bytes);
    };

    for (const Type type : {types::u8, types::u16})
        for (int channels = 1; channels <= 4; ++channels) {
            const Image image = Image::allocate(type, channels, 9, 3);
            for_each_point(image.samples.region, [&](Point p) { image.samples.set(p, {40 * p[0] + p[1] * p[2]}); });
            save(encode_png(image));
            if (channels % 2 == 0) continue;
            save(encode_pnm(image));
            if (type == types::u8) save(encode_jpeg(image));
        }
    for (const char* pnm : {"P1\n# a\n3 1\n01 0", "P2 2 1 15 0 7", "P3 1 1 999 1 2 3", "P4\r\n2 2\r\nab"}) save(pnm);

    for (const Type type : types::all)
        if (type != types::bf16) save(encode_npy(Array::allocate(type, {{0, 3}, {0, 2}})));
    std::string fortran = encode_npy(Array::allocate(types::i16, {{0, 2}, {0, 1}, {0, 3}}));
    save(fortran.replace(fortran.find("False"), 5, "True "));
}
