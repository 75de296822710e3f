// Holds kiln's declaration of a driver function against the vendor's. kiln writes every handle as
// void * and every enum as int, so each type is reduced to what the calling convention sees.
#pragma once

#include <type_traits>

template <class T, class = void> struct Reduced { using type = T; };

template <class T> struct Reduced<T, std::enable_if_t<std::is_enum_v<T>>> {
    static_assert(sizeof(T) == sizeof(int));
    using type = int;
};

template <class T> struct Reduced<T *, std::enable_if_t<std::is_class_v<T>>> {
    using type = void *;
};

template <class T> struct Reduced<T *, std::enable_if_t<!std::is_class_v<T>>> {
    using type = typename Reduced<T>::type *;
};

template <> struct Reduced<const void *> { using type = void *; };

template <class T> struct Reduced<T *const> { using type = typename Reduced<T *>::type const; };

template <class Result, class... Params> struct Reduced<Result(Params...)> {
    using type = typename Reduced<Result>::type(typename Reduced<Params>::type...);
};

template <class A, class B>
constexpr bool same_abi = std::is_same_v<typename Reduced<A>::type, typename Reduced<B>::type>;

static_assert(!same_abi<int(int *), int(long *)> && !same_abi<int(void **), int(void *)>);

// The vendor's macros must leave the name alone, or it is not the current version of the symbol.
#define TEXT_AFTER_MACROS(name) TEXT_OF(name)
#define TEXT_OF(name) #name
// NOLINTBEGIN(bugprone-macro-parentheses): `parameters` is part of a type
#define CHECK_FUNCTION(need, symbol, parameters)                        \
    static_assert(same_abi<decltype(symbol), int parameters>, #symbol); \
    static_assert(sizeof #symbol == sizeof TEXT_AFTER_MACROS(symbol), #symbol);
// NOLINTEND(bugprone-macro-parentheses)
#define CHECK_CONSTANT(name, value) static_assert((name) == (value), #name);
