// Reads a module's header, variables and function signatures, and then has each kernel decoded.
#include "symbols.hpp"

#include <charconv>
#include <cstring>

namespace hlssim {
namespace {

constexpr int newest_version = 90;

class ModuleParser {
public:
    ModuleParser(Module& module, DeviceMemory& memory) : module_(module), memory_(memory), tokens_(module.text) {}

    void parse(int sm) {
        parse_version();
        parse_target(sm);
        while (!tokens_.peek().empty()) parse_item();
        for (const Function& entry : entries_) decode_kernel(scope_, entry, module_.kernels.at(entry.name));
    }

private:
    void parse_version() {
        tokens_.expect(".version");
        const std::string_view number = tokens_.peek();
        if (!tokens_.at_number() || number.size() < 3 || number[number.size() - 2] != '.')
            tokens_.expected("a version");
        uint8_t major = 0;
        std::from_chars(number.begin(), number.end(), major);
        version_ = major * 10 + (number.back() - '0');
        if (version_ > newest_version)
            fail(Status::UnsupportedPtxVersion, "PTX {} is newer than this driver, which takes up to 9.0", number);
        tokens_.next();
    }

    void parse_target(int device) {
        tokens_.expect(".target");
        const std::string_view target = tokens_.word();
        int sm = 0;
        if (target.starts_with("sm_")) std::from_chars(target.begin() + 3, target.end(), sm);
        if (sm <= 0 || sm > device || (target.ends_with('a') && sm != device))
            tokens_.refuse("code for {} does not run on this device, an sm_{}", target, device);
        scope_.target = sm;
        while (tokens_.accept(","))
            if (!tokens_.accept("debug") && !tokens_.accept("texmode_unified")) tokens_.expected("`debug`");
        tokens_.expect(".address_size");
        tokens_.expect("64");
    }

    void parse_item() {
        if (tokens_.accept(".file")) return parse_file();
        if (tokens_.accept(".section")) { // DWARF
            tokens_.next();
            return tokens_.skip_braces();
        }
        const bool external = tokens_.accept(".extern");
        if (!external && !tokens_.accept(".visible")) tokens_.accept(".weak");
        if (tokens_.accept(".entry"))
            parse_entry();
        else if (tokens_.accept(".func"))
            parse_function();
        else if (tokens_.accept(".global"))
            parse_variable(Space::Global, external);
        else if (tokens_.accept(".const"))
            parse_variable(Space::Const, external);
        else if (tokens_.accept(".shared"))
            parse_variable(Space::Shared, external);
        else
            tokens_.expected("a kernel, a function or a variable");
    }

    void parse_file() {
        const uint32_t line = tokens_.line();
        const uint64_t number = tokens_.integer();
        module_.files[number] = tokens_.string();
        tokens_.skip_line(line); // a time and a size
    }

    void parse_variable(Space space, bool external) {
        Declaration declaration = parse_declaration(tokens_, space);
        const bool dynamic = external && space == Space::Shared && declaration.size == 0;
        if (!dynamic && (external || declaration.size == 0)) tokens_.refuse("{} is never defined", declaration.name);
        if (space != Space::Shared) {
            const Region& region = memory_.allocate(declaration.size, declaration.alignment, space, declaration.name);
            module_.globals.push_back(declaration.address = region.base);
            region.set_initialized(0, region.size, true);
            if (tokens_.accept("=")) parse_initializer(declaration.type, region);
        }
        if (!scope_.variables.emplace(declaration.name, declaration).second)
            tokens_.refuse("{} is declared twice", declaration.name);
        tokens_.expect(";");
    }

    void parse_initializer(Type type, const Region& region) {
        const bool braced = tokens_.accept("{");
        uint64_t offset = 0;
        do {
            if (offset == region.size) tokens_.refuse("{} has too many values", region.name);
            const Bits value = tokens_.at_number() ? tokens_.literal(type) : parse_address();
            std::memcpy(region.data + offset, &value, type.bytes());
            offset += type.bytes();
        } while (braced && tokens_.accept(","));
        if (braced) tokens_.expect("}");
    }

    uint64_t parse_address() {
        const bool generic = tokens_.accept("generic");
        if (generic) tokens_.expect("(");
        const auto found = scope_.variables.find(tokens_.peek());
        if (found == scope_.variables.end() || found->second.space == Space::Shared)
            tokens_.expected("a number or a global variable");
        tokens_.next();
        if (generic) tokens_.expect(")");
        return found->second.address + tokens_.displacement();
    }

    std::vector<Declaration> parse_parameters(Space space) {
        std::vector<Declaration> parameters;
        if (!tokens_.accept("(") || tokens_.accept(")")) return parameters;
        do {
            tokens_.expect(".param");
            parameters.push_back(parse_declaration(tokens_, space));
        } while (tokens_.accept(","));
        tokens_.expect(")");
        return parameters;
    }

    void parse_function() {
        const auto results = parse_parameters(Space::Argument);
        const std::string_view name = tokens_.word();
        const auto parameters = parse_parameters(Space::Argument);
        tokens_.accept(".noreturn");
        if (tokens_.accept(";")) return;
        if (!scope_.functions.emplace(name, Function{name, results, parameters, tokens_}).second)
            tokens_.refuse("{} is defined twice", name);
        tokens_.skip_braces();
    }

    void parse_entry() {
        const std::string_view name = tokens_.word();
        if (module_.kernels.contains(name)) tokens_.refuse("{} is defined twice", name);
        Kernel& kernel = module_.kernels[name] = Kernel{.name = name};
        const auto parameters = parse_parameters(Space::Param);
        check_parameter_bytes(name, parameters);
        while (tokens_.peek() != "{") {
            if (tokens_.accept(".maxntid"))
                kernel.max_block = parse_block_shape();
            else if (tokens_.accept(".reqntid"))
                kernel.required_block = parse_block_shape();
            else if (tokens_.accept(".minnctapersm") || tokens_.accept(".maxnreg"))
                tokens_.integer(); // for ptxas
            else
                tokens_.expected("the kernel's body");
        }
        if (kernel.max_block && kernel.required_block) tokens_.refuse("{} has both .maxntid and .reqntid", name);
        entries_.push_back({name, {}, parameters, tokens_});
        tokens_.skip_braces();
    }

    void check_parameter_bytes(std::string_view kernel, const std::vector<Declaration>& parameters) const {
        uint64_t total = 0;
        for (const Declaration& parameter : parameters)
            total = (total + parameter.alignment - 1) / parameter.alignment * parameter.alignment + parameter.size;
        const uint64_t limit = version_ >= 81 ? 32764 : 4096;
        if (total > limit) tokens_.refuse("{} has {} bytes of parameters, and the limit is {}", kernel, total, limit);
    }

    Dim3 parse_block_shape() {
        constexpr uint64_t limit = 1 << 16;
        Dim3 shape{uint32_t(tokens_.integer(limit))};
        if (tokens_.accept(",")) shape.y = tokens_.integer(limit);
        if (tokens_.accept(",")) shape.z = tokens_.integer(limit);
        return shape;
    }

    Module& module_;
    DeviceMemory& memory_;
    Tokens tokens_;
    ModuleScope scope_;
    std::vector<Function> entries_;
    int version_ = 0; ///< 78 for 7.8
};

} // namespace

std::string to_string(Dim3 point) { return fmt::format("({}, {}, {})", point.x, point.y, point.z); }

std::shared_ptr<Module> load_module(std::string ptx, int sm, DeviceMemory& memory) {
    auto module = std::make_shared<Module>();
    module->text = std::move(ptx);
    try {
        ModuleParser(*module, memory).parse(sm);
    } catch (...) {
        for (const uint64_t address : module->globals) memory.release(address);
        throw;
    }
    return module;
}

} // namespace hlssim
