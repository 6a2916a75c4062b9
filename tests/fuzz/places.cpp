#include "places.hpp"

#include <algorithm>

namespace hlsc::fuzz {
namespace {

bool is_at(const Site& site, const Place& place) {
    return site.loop.name == place.loop && std::ranges::any_of(site.owners, [&](const Owner& owner) {
               return owner.func == place.func && owner.definition == place.definition.value_or(owner.definition);
           });
}

} // namespace

Paths distinct(const Paths& paths) {
    Paths kept;
    std::set<Path> seen;
    for (const Path& path : paths)
        if (seen.insert(path).second) kept.push_back(path);
    return kept;
}

size_t depth_of(const Place& place, const Path& path) {
    const auto site = std::ranges::find_if(path, [&](const Site* s) { return is_at(*s, place); });
    return site == path.end() ? 0 : site - path.begin() + 1;
}

Paths paths_of(const std::vector<Use>& uses) {
    Paths paths;
    for (const Use& use : uses) paths.insert(paths.end(), use.paths.begin(), use.paths.end());
    return distinct(paths);
}

Surroundings surroundings_of(const Paths& paths) {
    Surroundings worst;
    bool is_ever_on_host = false;
    for (const Path& path : paths) {
        Surroundings around;
        for (const Site* site : path) {
            if (site->single_thread) around.enter_single_thread();
            around.enter(site->loop);
        }
        is_ever_on_host |= !around.in_kernel();
        for (const auto flag : {&Surroundings::parallel, &Surroundings::vector, &Surroundings::block,
                                &Surroundings::thread, &Surroundings::lane})
            worst.*flag |= around.*flag;
        for (const auto count : {&Surroundings::lanes, &Surroundings::copies, &Surroundings::threads})
            worst.*count = std::max(worst.*count, around.*count);
    }
    // Few GPU loops are legal both on the host and in a block.
    worst.thread |= worst.block && is_ever_on_host;
    worst.lane |= worst.in_kernel() && is_ever_on_host;
    return worst;
}

std::optional<Paths> cut_at(Paths paths, const Place& place) {
    for (Path& path : paths) {
        path.resize(depth_of(place, path));
        if (path.empty()) return std::nullopt;
    }
    return distinct(paths);
}

bool is_between_thread_loops(const Place& place, const Paths& paths) {
    return std::ranges::any_of(paths, [&](const Path& path) {
        const auto is_thread = [](const Site* site) { return site->loop.mark == Mark::Thread; };
        const auto inside = path.begin() + static_cast<ptrdiff_t>(depth_of(place, path));
        return std::any_of(path.begin(), inside, is_thread) && std::any_of(inside, path.end(), is_thread);
    });
}

std::vector<Place> places_on(const Path& path) {
    std::vector<Place> places;
    for (const Site* site : path) {
        if (!site->loop.has_name()) continue;
        for (const auto& [func, definition, subject] : site->owners) {
            places.push_back({func, std::nullopt, site->loop.name});
            places.push_back({func, definition > 0 ? std::optional(definition) : std::nullopt, site->loop.name});
        }
    }
    return places;
}

std::vector<Level> levels_around(const Paths& paths, bool (*may_cross)(const ModelLoop&)) {
    const auto is_reached = [&](const std::optional<Place>& place) {
        return std::ranges::all_of(paths, [&](const Path& path) {
            return std::ranges::all_of(std::span(path).subspan(place ? depth_of(*place, path) : 0),
                                       [&](const Site* site) { return may_cross(site->loop); });
        });
    };
    std::vector<Level> levels(is_reached(std::nullopt) ? 3 : 0); // the root is picked as often as a loop or two
    for (const Place& place : places_on(paths[0]))
        if (const auto outside = cut_at(paths, place); outside && is_reached(place))
            levels.push_back({place, *outside});
    return levels;
}

} // namespace hlsc::fuzz
