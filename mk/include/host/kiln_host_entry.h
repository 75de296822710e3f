/* What the code that kiln generates for a host image calls. */
#pragma once
#pragma GCC system_header

namespace kiln_host {

/* What an `extern __shared__` array, which kiln makes a reference, is bound to. */
struct dynamic_shared {
    template <class T> operator T &() const { return *(T *)kiln_host_dynamic_shared(); }
};

/* Not a member of `kernel`, or a static kernel would make its type, and so its export, local. */
template <size_t N> struct layout_of {
    uint32_t count;
    struct {
        uint32_t size, align;
    } slots[N + 1];
};

/* The C++ ABI passes such a class as the address of a copy that the caller makes and destroys. */
template <class T, bool = std::is_class<T>::value || std::is_union<T>::value>
struct is_passed_by_address : std::false_type {};
template <class T> struct is_passed_by_address<T, true> {
    static constexpr bool copies = std::is_copy_constructible<T>::value;
    static constexpr bool moves = std::is_move_constructible<T>::value;
    static constexpr bool value =
        !std::is_trivially_copyable<T>::value &&
        (!std::is_trivially_destructible<T>::value || (!copies && !moves) ||
         copies != std::is_trivially_copy_constructible<T>::value ||
         moves != std::is_trivially_move_constructible<T>::value);
};

/* A launch copies bytes, which need not be aligned, and runs no constructor or destructor. */
template <class T> struct argument {
    using stored = T;
    using passed = typename std::conditional<is_passed_by_address<T>::value, T &, T>::type;
    alignas(T) unsigned char bytes[sizeof(T)];
    explicit argument(const void *from) { memcpy(bytes, from, sizeof bytes); }
    T &get() { return *(T *)bytes; }
};
template <class T> struct argument<T &> {
    using stored = T *;
    using passed = T &;
    T *address;
    explicit argument(const void *from) { memcpy(&address, from, sizeof address); }
    T &get() { return *address; }
};
template <class T> struct argument<T &&> : argument<T &> { using argument<T &>::argument; };

/* What the generated entry points use to call a kernel and to describe its parameters. */
template <class Function> struct kernel;
template <class... Params> struct kernel<void (*)(Params...)> {
    using layout = layout_of<sizeof...(Params)>;

    static constexpr layout describe() {
        return {sizeof...(Params),
                {{sizeof(typename argument<Params>::stored),
                  alignof(typename argument<Params>::stored)}...}};
    }
    template <class Function> static void call(Function *function, void **args) {
        unpack(as<void(typename argument<Params>::passed...)>(function), args,
               std::index_sequence_for<Params...>());
    }

  private:
    /* Where the types differ, the optimizer must not see that the call disagrees with its target.
     */
    template <class Wanted, class Function> static Wanted *as(Function *function) {
        void (*address)() = (void (*)())function;
        if (!std::is_same<Wanted, Function>::value)
            __asm__("" : "+r"(address));
        return (Wanted *)address;
    }
    template <class Function, size_t... I>
    static void unpack(Function *function, void **args, std::index_sequence<I...>) {
        (void)args;
        function(argument<Params>(args[I]).get()...);
    }
};
#ifdef __cpp_noexcept_function_type
template <class... Params>
struct kernel<void (*)(Params...) noexcept> : kernel<void (*)(Params...)> {};
#endif

} // namespace kiln_host

/* Never defined, so the linker names it if a kernel reaches a <<<>>>. */
void kiln_host_has_no_launch_from_a_kernel() __asm__(
    "kiln_host_has_no_launch_from_a_kernel.launch_both_kernels_from_the_program_instead");
