// Where a stored func's memory is, how it is laid out, and who prefetches it.
#include "draft.hpp"

#include <algorithm>
#include <array>

namespace hlsc::fuzz {
namespace {

bool is_anything(const ModelLoop&) { return true; }
bool is_shareable(const ModelLoop& loop) { return !loop.is_concurrent(); }
bool runs_in_order(const ModelLoop& loop) { return loop.runs_in_order(); }

class StorageWriter {
public:
    StorageWriter(Draft& draft, size_t func, const Paths& paths)
        : draft_(draft), random_(draft.random), id_(func), computed_(paths), stored_(paths),
          axes_(draft.funcs[func].dimensions()) {}

    void write() {
        const bool is_cuda = draft_.taste.device == Device::Cuda;
        if (draft_.taste.likes_sliding || draft_.taste.likes_host ? !random_.one_in(4) : random_.one_in(5))
            move_out(DirectiveKind::StoreAt, DirectiveKind::StoreRoot, is_shareable);
        const bool slides = stored_ != computed_;
        if (!axes_.empty() && !computed_[0].empty() && (slides ? !random_.one_in(3) : random_.one_in(6))) fold();
        if (random_.one_in(is_cuda ? 2 : 4))
            move_out(DirectiveKind::HoistStorage, DirectiveKind::HoistStorageRoot, runs_in_order);
        write_layout();
        write_memory();
    }

    void write_tile() {
        write_layout();
        if (!draft_.funcs[id_].staged_at) write_memory();
        const bool has_next_tile = computed_[0].back()->loop.runs_in_order();
        if (random_.one_in(has_next_tile ? 2 : 16))
            draft_.guess(id_, {DirectiveKind::Multibuffer, {random_.pick(std::array{2, 2, 2, 2, 3, 3, 4, 1})}},
                         {"multibuffer"});
    }

    void write_layout() {
        if (axes_.empty()) return;
        for (int odds = draft_.taste.likes_tiles ? 8 : 4; random_.one_in(odds); odds = 2) lay_out();
        if (!random_.one_in(draft_.funcs[id_].is_copy ? 5 : 10)) return;
        Call skew{DirectiveKind::Skew, {}};
        if (random_.one_in(2)) skew.arguments.emplace_back(random_.pick(std::array{1, 1, 2, 3, 4, 4, 8}));
        draft_.write(id_, skew);
    }

private:
    void write_memory() {
        const Surroundings around = surroundings_of(stored_);
        if (random_.one_in(!around.in_kernel() ? 6 : draft_.taste.likes_warps ? 1 : 2)) pick_memory(around);
    }

    void move_out(DirectiveKind at, DirectiveKind at_root, bool (*may_cross)(const ModelLoop&)) {
        std::vector<Level> levels = levels_around(stored_, draft_.breaks_a_rule() ? is_anything : may_cross);
        // One that stays where it is does little.
        if (!random_.one_in(4)) std::erase_if(levels, [&](const Level& level) { return level.paths == stored_; });
        if (levels.empty()) return;
        const auto [place, paths] = random_.pick(levels);
        stored_ = paths;
        if (!place) return draft_.write(id_, {at_root, {}});
        draft_.write(id_, {at, {draft_.name_of(place->func, place->definition.value_or(0)), place->loop}});
    }

    /// Mostly too small, so that the refusal's advice makes it just large enough.
    void fold() {
        std::string dimension = random_.pick(axes_);
        for (const std::string& root : computed_[0].back()->loop.roots)
            if (std::ranges::count(axes_, root) > 0 && !random_.one_in(6)) dimension = root;
        draft_.guess(id_, {DirectiveKind::FoldStorage, {dimension, random_.pick(std::array{1, 1, 1, 2, 3, 5, 8})}},
                     {"fold-too-small"});
    }

    void lay_out() {
        const size_t position = random_.index(axes_.size());
        const std::string axis = axes_[position];
        const Text size = replaceable("", "2", {random_.pick(std::array{1, 2, 3, 4, 4, 5, 8, 16})});
        const int64_t choice = random_.between(0, axes_.size() > 1 ? 3 : 1);
        if (choice == 0 || (choice == 1 && (axes_.size() > 4 || draft_.funcs[id_].is_texture)))
            return draft_.write(id_, {DirectiveKind::AlignStorage, {axis, size}});
        if (choice > 1) return draft_.write(id_, {DirectiveKind::ReorderStorage, shuffled_names(axes_, random_)});
        const std::string suffix = std::to_string(axes_.size());
        axes_[position] = random_.one_in(2) ? axis : axis + "o" + suffix;
        axes_.push_back(axis + "i" + suffix);
        draft_.write(id_, {DirectiveKind::SplitStorage, {axis, axes_[position], axes_.back(), size}});
    }

    void pick_memory(const Surroundings& around) {
        constexpr const char* memories[] = {"heap", "stack", "register", "shared", "shared", "register"};
        const bool is_on_chip = around.in_kernel() && draft_.taste.device == Device::Cuda;
        const bool is_for_warps = is_on_chip && draft_.taste.likes_warps && !random_.one_in(3);
        const std::string memory = is_for_warps ? "register" : memories[random_.index(is_on_chip ? 6 : 3)];
        std::vector<std::string> doubts = doubts_about(memory, draft_.taste.device);
        if (memory == "shared" && draft_.funcs[id_].is_copy) doubts.emplace_back("stage-place");
        draft_.guess(id_, {DirectiveKind::StoreIn, {memory}}, doubts);
    }

    Draft& draft_;
    Random& random_;
    size_t id_;
    Paths computed_;
    Paths stored_;
    std::vector<std::string> axes_;
};

} // namespace

std::vector<Text> shuffled_names(std::vector<std::string> names, Random& random) {
    for (size_t i = 1; i < names.size(); ++i) std::swap(names[i], names[random.index(i + 1)]);
    if (names.size() > 2 && random.one_in(3)) names.pop_back();
    return {names.begin(), names.end()};
}

void write_storage(Draft& draft, size_t func, const Paths& paths) { StorageWriter(draft, func, paths).write(); }

void write_tile_storage(Draft& draft, size_t func, const Paths& paths) {
    StorageWriter(draft, func, paths).write_tile();
}

void write_storage_layout(Draft& draft, size_t func) { StorageWriter(draft, func, {}).write_layout(); }

std::vector<std::string> doubts_about(const std::string& memory, Device device) {
    if (memory == "shared") return {"memory-size", "memory-place"};
    if (memory != "heap" && device == Device::Cuda) return {"memory-size", "memory-unreachable", "register-owner"};
    if (memory == "register") return {"memory-size"};
    return {};
}

void write_prefetch(Draft& draft, size_t func, const Level& computed) {
    Random& random = draft.random;
    if (draft.funcs[func].has_unsure_uses) return;
    if (draft.funcs[func].uses.empty() || surroundings_of(computed.paths).in_kernel() || !random.one_in(9)) return;
    const Use use = random.pick(draft.funcs[func].uses);
    const Path path = random.pick(use.paths);
    const std::optional<Paths> outside = computed.place ? cut_at({path}, *computed.place) : computed.paths;
    if (!outside) return;
    std::vector<std::pair<std::string, std::string>> loops;
    for (const Site* site : std::span(path).subspan(outside->at(0).size()))
        for (const Owner& owner : site->owners) {
            // Of the funcs that share a merged loop, only one is known to read this.
            const bool reads =
                site->owners.size() == 1 || (owner.func == use.func && owner.definition == use.definition);
            if (reads && site->loop.has_name() && !owner.subject.empty())
                loops.emplace_back(owner.subject, site->loop.name);
        }
    if (loops.empty()) return;
    const auto [subject, loop] = random.pick(loops);
    Call call{DirectiveKind::Prefetch, {draft.name_of(func), loop}};
    if (!random.one_in(4)) call.arguments.emplace_back(random.pick(std::array{"1", "2", "8", "1000", "n", "k", "m"}));
    draft.write(func, subject, {call});
}

} // namespace hlsc::fuzz
