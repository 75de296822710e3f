/* For AMD and host, kiln has already included what it offers of this header. */
