#include "schedule/storage.hpp"

#include "schedule/refused.hpp"

#include <algorithm>
#include <bit>
#include <fmt/format.h>
#include <numeric>

namespace hlsc {
namespace {

constexpr int64_t largest_alignment = 4096;
constexpr size_t most_axes = 64;
constexpr int64_t most_copies = 8;

class StorageEditor {
public:
    StorageEditor(const Directive& directive, const Func& func, Storage& storage, Diagnostics& diagnostics)
        : directive_(directive), func_(func), storage_(storage), diagnostics_(diagnostics) {}

    void apply(const Parameter* parameter) {
        check_subject(parameter);
        const int64_t n = directive_.values.empty() ? 0 : directive_.values[0]->payload;
        switch (directive_.kind) {
        case DirectiveKind::FoldStorage: storage_.folds[find(0, func_.dimensions)] = &directive_; break;
        case DirectiveKind::AlignStorage: storage_.axes[find(0, axis_names())].multiple = n; break;
        case DirectiveKind::ReorderStorage: reorder(); break;
        case DirectiveKind::SplitStorage: split(n); break;
        case DirectiveKind::StoreIn: storage_.store_in = &directive_; break;
        case DirectiveKind::Skew: skew(); break;
        case DirectiveKind::Multibuffer: multibuffer(n); break;
        case DirectiveKind::Texture: storage_.texture = &directive_; break;
        case DirectiveKind::Stride: storage_.strides[find(0, func_.dimensions)] = n; break;
        default: align(n);
        }
        const auto is_split = [](const StorageAxis& axis) { return !axis.cuts.empty(); };
        if (storage_.texture != nullptr && std::ranges::any_of(storage_.axes, is_split))
            refuse(directive_.origin.span,
                   fmt::format("a texture has whole rows, so `{}` cannot also be split into panels", func_.path),
                   "remove texture() or split_storage");
    }

private:
    [[noreturn]] void refuse(Span span, std::string message, std::string fix, Remedy better = {}) {
        diagnostics_.error("storage-layout", {span, directive_.origin.calls}, std::move(message))
            .fix(std::move(fix))
            .fix(std::move(better));
        throw Refused{};
    }

    void check_subject(const Parameter* parameter) {
        const std::string_view name = syntax_of(directive_.kind).name;
        if (parameter != nullptr && !syntax_of(directive_.kind).takes_inputs)
            refuse(
                directive_.origin.span,
                fmt::format("`{}` is an output, so the caller owns its memory, and {} cannot apply", func_.path, name),
                "an output takes reorder_storage, stride, aligned and texture");
        if (parameter == nullptr &&
            (directive_.kind == DirectiveKind::Stride || directive_.kind == DirectiveKind::Aligned))
            refuse(directive_.origin.span,
                   fmt::format("{} describes a caller's buffer, but `{}` is neither an input nor an output", name,
                               func_.path),
                   "lay it out with reorder_storage and align_storage");
    }

    std::vector<std::string> axis_names() const {
        std::vector<std::string> names;
        for (const StorageAxis& axis : storage_.axes) names.push_back(axis.name);
        return names;
    }

    size_t find(size_t argument, const std::vector<std::string>& names) {
        const LoopName& name = directive_.loops[argument];
        const auto found = std::ranges::find(names, name.name);
        if (found != names.end()) return found - names.begin();
        refuse(name.span, fmt::format("`{}` has no stored dimension `{}`", func_.path, name.name),
               names.empty() ? "it has no dimensions at all"
                             : fmt::format("its dimensions are: {}", fmt::join(names, ", ")),
               respelling(name.name, name.span, names));
    }

    void reorder() {
        std::vector<size_t> from;
        for (const LoopName& name : directive_.loops) {
            const size_t position = find(from.size(), axis_names());
            if (std::ranges::count(from, position) > 0)
                refuse(name.span, fmt::format("the dimension `{}` is named twice", name.name), "name each once");
            from.push_back(position);
        }
        std::vector<size_t> to = from;
        std::ranges::sort(to);
        const std::vector<StorageAxis> before = storage_.axes;
        for (size_t i = 0; i < from.size(); ++i) storage_.axes[to[i]] = before[from[i]];
    }

    void split(int64_t by) {
        if (storage_.axes.size() == most_axes)
            refuse(directive_.origin.span, fmt::format("storage may have at most {} dimensions", most_axes),
                   "split it less");
        const auto position = static_cast<ptrdiff_t>(find(0, axis_names()));
        const StorageAxis whole = storage_.axes[position];
        storage_.axes.erase(storage_.axes.begin() + position);
        for (const bool is_outer : {true, false}) {
            const LoopName& name = directive_.loops[is_outer ? 1 : 2];
            if (std::ranges::count(storage_.axes, name.name, &StorageAxis::name) > 0)
                refuse(name.span, fmt::format("`{}` already has a stored dimension `{}`", func_.path, name.name),
                       "give the new one another name");
            StorageAxis part{name.name, whole.dimension, whole.cuts,
                             is_outer ? whole.multiple / std::gcd(whole.multiple, by) : 1};
            part.cuts.push_back({by, is_outer});
            storage_.axes.insert(storage_.axes.begin() + position, std::move(part));
        }
    }

    void skew() {
        if (storage_.axes.empty())
            refuse(directive_.origin.span, fmt::format("`{}` has no dimensions, so it has no rows to pad", func_.path),
                   "remove the directive");
        storage_.skew = &directive_;
    }

    void multibuffer(int64_t copies) {
        if (copies > most_copies)
            refuse(directive_.origin.span, fmt::format("a tile may have at most {} copies", most_copies),
                   "two or three are enough to hide a load");
        storage_.multibuffer = copies > 1 ? &directive_ : nullptr;
    }

    void align(int64_t bytes) {
        if (!std::has_single_bit(static_cast<uint64_t>(bytes)) || bytes > largest_alignment)
            refuse(directive_.origin.span, fmt::format("cannot align a buffer to {} bytes", bytes),
                   fmt::format("use a power of two up to {}", largest_alignment));
        storage_.alignment = bytes;
    }

    const Directive& directive_;
    const Func& func_;
    Storage& storage_;
    Diagnostics& diagnostics_;
};

} // namespace

Storage plain_storage(const Func& func) {
    Storage storage;
    for (size_t d = 0; d < func.rank(); ++d) storage.axes.push_back({func.dimensions[d], d});
    return storage;
}

void apply_storage_directive(const Directive& directive, const Func& func, const Parameter* parameter, Storage& storage,
                             Diagnostics& diagnostics) {
    try {
        StorageEditor(directive, func, storage, diagnostics).apply(parameter);
    } catch (const Refused&) {
        storage = plain_storage(func);
    }
}

} // namespace hlsc
