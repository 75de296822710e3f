//! The part of kiln.h and of the generated ops_ffi.h that main.rs uses. bindgen can write all of it.

use std::os::raw::{c_char, c_int, c_void};

/// OPS_KILN_INTERFACE in ops_ffi.h. It changes when a kernel's parameters do, and then
/// ops_kiln_check_interface stops the program until the declarations below have been revised.
pub const INTERFACE: &[u8] = b"41c0795306ba650cf6da1e195c5e63d8\0";

pub type Status = c_int;

#[repr(C)]
pub struct Device {
    _private: [u8; 0],
}

#[repr(C)]
pub struct LaunchConfig {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub stream: *mut c_void,
    pub options: *const c_void,
    pub option_count: u32,
}

extern "C" {
    pub fn kiln_last_error() -> *const c_char;
    pub fn kiln_device_close(device: *mut Device);
    pub fn kiln_alloc(device: *mut Device, bytes: usize, out: *mut *mut c_void) -> Status;
    pub fn kiln_free(device: *mut Device, memory: *mut c_void) -> Status;
    pub fn kiln_copy_to_device(device: *mut Device, to: *mut c_void, from: *const c_void, bytes: usize) -> Status;
    pub fn kiln_copy_to_host(device: *mut Device, to: *mut c_void, from: *const c_void, bytes: usize) -> Status;

    pub fn ops_kiln_check_interface(expected: *const c_char) -> Status;
    pub fn ops_kiln_device_open(out: *mut *mut Device) -> Status;
    pub fn ops_saxpy(device: *mut Device, config: *const LaunchConfig, n: c_int, a: f32, x: *const f32, y: *mut f32) -> Status;
}
