//! y += 2x on the best device that the kernels were built for.

mod ops;

use ops::*;
use std::ffi::CStr;
use std::mem::size_of_val;
use std::ptr::{null, null_mut};

fn check(status: Status) -> Result<(), String> {
    match status {
        0 => Ok(()),
        _ => Err(unsafe { CStr::from_ptr(kiln_last_error()) }.to_string_lossy().into_owned()),
    }
}

unsafe fn upload(device: *mut Device, values: &[f32]) -> Result<*mut f32, String> {
    let mut memory = null_mut();
    check(kiln_alloc(device, size_of_val(values), &mut memory))?;
    check(kiln_copy_to_device(device, memory, values.as_ptr().cast(), size_of_val(values)))?;
    Ok(memory.cast())
}

fn main() -> Result<(), String> {
    let x = [1.0f32, 2.0, 3.0];
    let mut y = [10.0f32; 3];
    let launch = LaunchConfig {
        grid: [1, 1, 1],
        block: [32, 1, 1],
        shared_bytes: 0,
        stream: null_mut(),
        options: null(),
        option_count: 0,
    };
    let mut device = null_mut();
    unsafe {
        check(ops_kiln_check_interface(INTERFACE.as_ptr().cast()))?;
        check(ops_kiln_device_open(&mut device))?;
        let (device_x, device_y) = (upload(device, &x)?, upload(device, &y)?);
        check(ops_saxpy(device, &launch, 3, 2.0, device_x, device_y))?;
        check(kiln_copy_to_host(device, y.as_mut_ptr().cast(), device_y.cast(), size_of_val(&y)))?;
        check(kiln_free(device, device_x.cast()))?;
        check(kiln_free(device, device_y.cast()))?;
        kiln_device_close(device);
    }
    println!("{y:?}");
    Ok(())
}
