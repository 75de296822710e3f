/* Only NVIDIA has these. Including this header is harmless, and using it is refused. */
