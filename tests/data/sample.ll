; @in_a_comment = internal global i32 0
source_filename = "define internal void @in_a_string() {"
target triple = "amdgcn-amd-amdhsa"

%pair = type { i32, <2 x float> }
$_Z6helperi = comdat any
$"quoted name" = comdat any

@plain = internal addrspace(1) global i32 7, align 4
@text = private unnamed_addr addrspace(4) constant [12 x i8] c"; @x = { \22 \0A", align 1
@"quoted name" = linkonce_odr hidden addrspace(1) global i32 1, comdat
@"esc\61ped" = internal addrspace(1) global i32 1
@spread = dso_local
    protected addrspace(1)
    global %pair { i32 1,
                   <2 x float> zeroinitializer }
@common_one = common addrspace(1) global i32 0, align 4
@state = external hidden addrspace(1) global <{ i8, [2 x ptr addrspace(1)] }>, align 8
@dynamic = external hidden addrspace(3) global [0 x float], align 4
@other_name = internal alias i32, ptr addrspace(1) @plain
@llvm.used = appending global [1 x ptr] [ptr @_Z6helperi], section "llvm.metadata"

declare i32 @llvm.amdgcn.workitem.id.x()

define linkonce_odr hidden { i32, i32 } @_Z6helperi(i32 %x) #0 comdat {
  ret { i32, i32 } zeroinitializer ; }
}

define internal amdgpu_kernel void
@local_kernel(ptr addrspace(1) %out) #0 {
  %v = load volatile i32, ptr addrspace(1) @plain
  %s = load volatile i8, ptr addrspace(1) @state
  store i32 %v, ptr addrspace(1) %out
  ret void
}

define protected amdgpu_kernel void @_ZN2ns6kernelIfEEvPT_(ptr addrspace(1) %p) #0 {
  ret void
}

attributes #0 = { noinline }
