/* kiln for C++17: a launch's configuration, and the templates behind every <name>.hpp. */
#ifndef KILN_HPP
#define KILN_HPP

#include "kiln.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

namespace kiln {

/* A grid or a block: one to three integers, or CUDA's or HIP's dim3. */
struct dims : kiln_dim3 {
    template <class X, class Y = int, class Z = int,
              std::enable_if_t<std::is_convertible_v<X, std::uint32_t>, int> = 0>
    constexpr dims(X width, Y height = 1, Z depth = 1)
        : kiln_dim3{narrow(width), narrow(height), narrow(depth)} {}

    template <class Dim3, class = decltype(Dim3::z)>
    constexpr dims(const Dim3 &from) : dims(from.x, from.y, from.z) {}

  private:
    /* A size that does not fit becomes one that every driver refuses, not a smaller one. */
    template <class Size> static constexpr std::uint32_t narrow(Size size) {
        const auto wide = static_cast<std::uint64_t>(static_cast<std::int64_t>(size));
        return wide > UINT32_MAX ? UINT32_MAX : static_cast<std::uint32_t>(wide);
    }
};

/* The four values of <<<grid, block, shared_bytes, stream>>>. Pass it, or its address. */
struct launch : kiln_launch_config {
    constexpr launch(dims blocks, dims threads, std::size_t dynamic_shared_bytes = 0,
                     void *on_stream = nullptr)
        : kiln_launch_config{blocks, threads, dims(dynamic_shared_bytes).x, on_stream, nullptr, 0} {
    }

    constexpr operator const kiln_launch_config *() const { return this; }
};

/* Host code and kernels are compiled apart, so their types are matched by name. Specialize this
 * for a type that the kernels call something else:
 *
 *   template <> inline constexpr const char *kiln::device_name<my_half> = "__half"; */
template <class T> inline constexpr const char *device_name = nullptr;

namespace detail {

constexpr bool is_word_character(char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

constexpr std::uint64_t hash(std::uint64_t seed, std::string_view text) {
    for (const char c : text)
        seed = (seed ^ static_cast<unsigned char>(c)) * 0x100000001b3;
    return seed ^ (seed >> 29);
}

constexpr std::uint64_t word_key(std::string_view word) {
    if (word == "int" || word == "struct" || word == "class" || word == "enum" || word == "union")
        return 0;
    if (word[0] >= '0' && word[0] <= '9') /* 4u is 4 */
        word = word.substr(0, word.find_first_of("uUlL"));
    return hash(1, word);
}

/* The same for every compiler's spelling of a type. Neighbouring words are summed, so that
 * "long unsigned int" is "unsigned long", and "const float" is "float const". */
constexpr std::uint64_t name_key(std::string_view name) {
    constexpr std::string_view anonymous[] = {
        "(anonymous namespace)::", "{anonymous}::", "`anonymous namespace'::"};
    std::uint64_t key = 0;
    while (!name.empty()) {
        std::size_t length = 0;
        while (length < name.size() && is_word_character(name[length]))
            length++;
        if (length)
            key += word_key(name.substr(0, length));
        for (const std::string_view scope : anonymous)
            if (!length && name.substr(0, scope.size()) == scope)
                length = scope.size();
        if (!length && name[0] != ' ')
            key = hash(key, name.substr(0, 1));
        name.remove_prefix(length ? length : 1);
    }
    return key;
}

template <class T> constexpr auto compilers_name() {
#if defined(_MSC_VER) && !defined(__clang__)
    const std::string_view whole = __FUNCSIG__, before = "compilers_name<", after = ">(void)";
#else
    const std::string_view whole = __PRETTY_FUNCTION__, before = "T = ", after = "]";
#endif
    const std::size_t start = whole.find(before) + before.size();
    return whole.substr(start, whole.size() - after.size() - start);
}

template <auto N> struct address {};

/* "ns::f", which compilers spell "ns::f", "&ns::f" or "(& ns::f)" within the name of an address. */
template <auto N> constexpr std::string_view addressed_name() {
    std::string_view name = compilers_name<address<N>>();
    name.remove_prefix(name.find_first_not_of("(& ", name.find('<') + 1));
    return name.substr(0, name.find_last_not_of("> )") + 1);
}

/* CUDA's name for a type that PyTorch or HIP has under another. */
constexpr std::string_view cudas_name(std::string_view name) {
    constexpr std::string_view pairs[][2] = {{"c10::Half", "__half"},
                                             {"c10::BFloat16", "__nv_bfloat16"},
                                             {"c10::Float8_e4m3fn", "__nv_fp8_e4m3"},
                                             {"c10::Float8_e5m2", "__nv_fp8_e5m2"},
                                             {"hip_bfloat16", "__nv_bfloat16"},
                                             {"__hip_bfloat16", "__nv_bfloat16"},
                                             {"__hip_bfloat162", "__nv_bfloat162"}};
    for (const auto &pair : pairs)
        if (name_key(pair[0]) == name_key(name))
            return pair[1];
    return name;
}

/* A template argument that a call left out. */
enum class any { value };

struct template_argument {
    std::uint64_t own, alias;
    bool is_any;
};

template <class T> constexpr template_argument key() {
    const std::string_view name = compilers_name<T>();
    if constexpr (device_name<T> != nullptr)
        return {name_key(name), name_key(device_name<T>), false};
    else
        return {name_key(name), name_key(cudas_name(name)), std::is_same_v<T, any>};
}

template <auto N> constexpr template_argument key() {
    if constexpr (std::is_pointer_v<decltype(N)>) {
        return {name_key(addressed_name<N>()), name_key(addressed_name<N>()), false};
    } else {
        const auto value = static_cast<std::uint64_t>(N);
        return {value, value, std::is_same_v<std::remove_cv_t<decltype(N)>, any>};
    }
}

enum { none = -1, several = -2 };

template <std::size_t Rows, std::size_t Columns>
constexpr int find_row(const std::uint64_t (&built)[Rows][Columns],
                       const template_argument (&wanted)[Columns], bool by_alias) {
    int found = none;
    for (std::size_t row = 0; row < Rows; row++) {
        bool fits = true;
        for (std::size_t i = 0; fits && i < Columns; i++)
            fits = wanted[i].is_any || built[row][i] == wanted[i].own ||
                   (by_alias && built[row][i] == wanted[i].alias);
        if (fits)
            found = found == none ? static_cast<int>(row) : several;
    }
    return found;
}

/* The number of the instance with these template arguments. A type's own name comes first. */
template <std::size_t Rows, std::size_t Columns>
constexpr int find(const std::uint64_t (&built)[Rows][Columns],
                   const template_argument (&wanted)[Columns]) {
    const int exact = find_row(built, wanted, false);
    return exact == none ? find_row(built, wanted, true) : exact;
}

template <int Number> struct instance {};

/* A pack of these keeps a surplus template argument from being taken for an argument's type. */
enum class no_more {};

template <class T, class Layout> constexpr bool has_name_of() {
    return key<T>().own == name_key(Layout::name);
}

/* Whether a `Given` is the program's own type for a `Declared`, or a pointer to it. */
template <class Given, class Declared, class Layout> constexpr bool stands_for() {
    using Own = std::remove_pointer_t<Given>;
    if constexpr (std::is_convertible_v<Given, Declared> ||
                  std::is_pointer_v<Given> != std::is_pointer_v<Declared>)
        return false;
    else if constexpr (std::is_const_v<Own> && !std::is_const_v<std::remove_pointer_t<Declared>>)
        return false;
    else
        return has_name_of<std::remove_cv_t<Own>, Layout>() ||
               key<std::remove_cv_t<Own>>().alias == name_key(Layout::name);
}

/* A parameter that takes the C header's type, or the program's own type of the same name. */
template <class Declared, class Layout> struct argument {
    Declared value;

    argument(const Declared &given) : value(given) {}

    template <class Given, std::enable_if_t<stands_for<Given, Declared, Layout>(), int> = 0>
    argument(const Given &given) : value() {
        using Own = std::remove_cv_t<std::remove_pointer_t<Given>>;
        if constexpr (has_name_of<Own, Layout>())
            Layout::template check<Own>();
        static_assert(sizeof(Own) == sizeof(std::remove_pointer_t<Declared>),
                      "the size of this type differs from the device's");
        std::memcpy(static_cast<void *>(&value), static_cast<const void *>(&given), sizeof value);
    }

    template <class Own, std::size_t Count,
              std::enable_if_t<stands_for<Own *, Declared, Layout>(), int> = 0>
    argument(Own (&given)[Count]) : argument(static_cast<Own *>(given)) {}
};

} // namespace detail
} // namespace kiln

#endif
