//! Runs shaders on lavapipe, Mesa's Vulkan driver for the CPU, which shares no code with rnir.
//!
//! The driver is opened directly and not through a Vulkan loader, so that no other driver or layer on
//! the machine takes part.

#![allow(unsafe_code, reason = "Vulkan is a C interface")]

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::sync::{LazyLock, Mutex, PoisonError};

use ash::prelude::VkResult;
use ash::vk;

use crate::{assert_valid, disassemble, glsl, tools_folder};

const COVERING_TRIANGLE: &str = "#version 450
    void main() { gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, 0, 1); }";
const ONE_PIXEL: vk::Rect2D = vk::Rect2D {
    offset: vk::Offset2D { x: 0, y: 0 },
    extent: vk::Extent2D { width: 1, height: 1 },
};
const MAX_BUFFERS: u32 = 4;

/// Runs `main` of a compute shader for one workgroup, or of a fragment shader for one pixel, and
/// returns what its buffers then hold. They are the storage buffers of set 0, from binding 0 on.
///
/// # Panics
/// If the module is invalid, or lavapipe cannot be opened or refuses it.
pub fn run_on_lavapipe(words: &[u32], buffers: &[Vec<u32>]) -> Vec<Vec<u32>> {
    static DRIVER: LazyLock<Mutex<Driver>> =
        // SAFETY: the library is the Vulkan driver that the tests installed.
        LazyLock::new(|| Mutex::new(unsafe { Driver::open() }.expect("a lavapipe device")));
    assert_valid(words);
    assert!(buffers.len() <= MAX_BUFFERS as usize, "at most {MAX_BUFFERS} buffers can be bound");
    let is_fragment = disassemble(words).contains("OpEntryPoint Fragment");
    let vertex = is_fragment.then(|| glsl("vert", COVERING_TRIANGLE));
    let driver = DRIVER.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the module is valid, the lock keeps other threads from the queue and the pools, and
    // robust buffer access keeps the shader inside its buffers.
    unsafe { driver.run(words, vertex.as_deref(), buffers) }.expect("lavapipe runs the shader")
}

/// A device and what every run shares. It lasts as long as the process.
struct Driver {
    _library: libloading::Library,
    device: ash::Device,
    queue: vk::Queue,
    commands: vk::CommandBuffer,
    layout: vk::PipelineLayout,
    set: vk::DescriptorSet,
}

/// A storage buffer in mapped memory.
struct Buffer {
    handle: vk::Buffer,
    memory: vk::DeviceMemory,
    words: *const [u32],
}

impl Driver {
    unsafe fn open() -> Result<Self, Box<dyn std::error::Error>> {
        let path = tools_folder().join(format!("../lib/{DLL_PREFIX}vulkan_lvp{DLL_SUFFIX}"));
        // SAFETY: each call follows the Vulkan specification, and the library outlives its functions.
        unsafe {
            let library = libloading::Library::new(path)?;
            let get_instance_proc_addr = *library.get(b"vk_icdGetInstanceProcAddr")?;
            let entry = ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr });
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&info, None)?;
            let device = device_with_every_feature(&instance)?;

            let info = vk::CommandPoolCreateInfo::default()
                .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(device.create_command_pool(&info, None)?)
                .command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?[0];
            let (layout, set) = storage_buffer_set(&device)?;
            let queue = device.get_device_queue(0, 0);
            Ok(Self { _library: library, device, queue, commands, layout, set })
        }
    }

    unsafe fn run(
        &self,
        words: &[u32],
        vertex: Option<&[u32]>,
        contents: &[Vec<u32>],
    ) -> VkResult<Vec<Vec<u32>>> {
        let Self { device, commands, .. } = self;
        // SAFETY: each call follows the Vulkan specification. The buffers are read, and everything
        // is destroyed, only once the queue is idle.
        unsafe {
            let buffers = (0..).zip(contents).map(|(binding, words)| self.bind(binding, words));
            let buffers = buffers.collect::<VkResult<Vec<_>>>()?;
            let (point, pipeline) = match vertex {
                Some(vertex) => (vk::PipelineBindPoint::GRAPHICS, self.graphics(vertex, words)?),
                None => (vk::PipelineBindPoint::COMPUTE, self.compute(words)?),
            };
            device.begin_command_buffer(*commands, &Default::default())?;
            device.cmd_bind_pipeline(*commands, point, pipeline);
            device.cmd_bind_descriptor_sets(*commands, point, self.layout, 0, &[self.set], &[]);
            if vertex.is_some() {
                let target = vk::RenderingInfo::default().render_area(ONE_PIXEL).layer_count(1);
                device.cmd_begin_rendering(*commands, &target);
                device.cmd_draw(*commands, 3, 1, 0, 0);
                device.cmd_end_rendering(*commands);
            } else {
                device.cmd_dispatch(*commands, 1, 1, 1);
            }
            device.end_command_buffer(*commands)?;
            let work = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(commands));
            device.queue_submit(self.queue, &[work], vk::Fence::null())?;
            device.queue_wait_idle(self.queue)?;

            let results = buffers.iter().map(|buffer| (*buffer.words).to_vec()).collect();
            device.destroy_pipeline(pipeline, None);
            for buffer in buffers {
                device.destroy_buffer(buffer.handle, None);
                device.free_memory(buffer.memory, None);
            }
            Ok(results)
        }
    }

    unsafe fn bind(&self, binding: u32, contents: &[u32]) -> VkResult<Buffer> {
        let (device, size) = (&self.device, size_of_val(contents) as u64);
        // SAFETY: lavapipe's first memory type is coherent and can be mapped, and the mapping is at
        // least as long as the contents.
        unsafe {
            let info = vk::BufferCreateInfo::default()
                .size(size)
                .usage(vk::BufferUsageFlags::STORAGE_BUFFER);
            let handle = device.create_buffer(&info, None)?;
            let needed = device.get_buffer_memory_requirements(handle).size;
            let info = vk::MemoryAllocateInfo::default().allocation_size(needed);
            let memory = device.allocate_memory(&info, None)?;
            device.bind_buffer_memory(handle, memory, 0)?;
            let start = device.map_memory(memory, 0, size, Default::default())?.cast::<u32>();
            start.copy_from_nonoverlapping(contents.as_ptr(), contents.len());
            let whole = [vk::DescriptorBufferInfo::default().buffer(handle).range(size)];
            let write = vk::WriteDescriptorSet::default()
                .dst_set(self.set)
                .dst_binding(binding)
                .descriptor_type(vk::DescriptorType::STORAGE_BUFFER)
                .buffer_info(&whole);
            device.update_descriptor_sets(&[write], &[]);
            Ok(Buffer {
                handle,
                memory,
                words: std::ptr::slice_from_raw_parts(start, contents.len()),
            })
        }
    }

    unsafe fn compute(&self, words: &[u32]) -> VkResult<vk::Pipeline> {
        let mut code = vk::ShaderModuleCreateInfo::default().code(words);
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(stage(vk::ShaderStageFlags::COMPUTE, &mut code))
            .layout(self.layout);
        // SAFETY: the module is valid, and the layout has its bindings.
        let made =
            unsafe { self.device.create_compute_pipelines(Default::default(), &[info], None) };
        made.map(|pipelines| pipelines[0]).map_err(|(_, error)| error)
    }

    unsafe fn graphics(&self, vertex: &[u32], fragment: &[u32]) -> VkResult<vk::Pipeline> {
        let [mut vertex, mut fragment] =
            [vertex, fragment].map(|words| vk::ShaderModuleCreateInfo::default().code(words));
        let stages = [
            stage(vk::ShaderStageFlags::VERTEX, &mut vertex),
            stage(vk::ShaderStageFlags::FRAGMENT, &mut fragment),
        ];
        let no_attributes = vk::PipelineVertexInputStateCreateInfo::default();
        let triangles = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewports = [vk::Viewport::default().width(1.0).height(1.0).max_depth(1.0)];
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&[ONE_PIXEL]);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let one_sample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&no_attributes)
            .input_assembly_state(&triangles)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&one_sample)
            .layout(self.layout);
        // SAFETY: the modules are valid, and the layout has their bindings.
        let made =
            unsafe { self.device.create_graphics_pipelines(Default::default(), &[info], None) };
        made.map(|pipelines| pipelines[0]).map_err(|(_, error)| error)
    }
}

/// A stage that brings its own code, as `VK_KHR_maintenance5` allows.
fn stage<'a>(
    kind: vk::ShaderStageFlags,
    code: &'a mut vk::ShaderModuleCreateInfo<'_>,
) -> vk::PipelineShaderStageCreateInfo<'a> {
    vk::PipelineShaderStageCreateInfo::default().stage(kind).name(c"main").push_next(code)
}

unsafe fn device_with_every_feature(instance: &ash::Instance) -> VkResult<ash::Device> {
    let mut since_1_1 = vk::PhysicalDeviceVulkan11Features::default();
    let mut since_1_2 = vk::PhysicalDeviceVulkan12Features::default();
    let mut since_1_3 = vk::PhysicalDeviceVulkan13Features::default();
    let mut maintenance = vk::PhysicalDeviceMaintenance5FeaturesKHR::default();
    let mut features = vk::PhysicalDeviceFeatures2::default()
        .push_next(&mut since_1_1)
        .push_next(&mut since_1_2)
        .push_next(&mut since_1_3)
        .push_next(&mut maintenance);
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let extensions = [ash::khr::maintenance5::NAME.as_ptr()];
    // SAFETY: lavapipe has one device, with one family of queues and that extension.
    unsafe {
        let physical = instance.enumerate_physical_devices()?[0];
        instance.get_physical_device_features2(physical, &mut features);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        instance.create_device(physical, &info, None)
    }
}

unsafe fn storage_buffer_set(
    device: &ash::Device,
) -> VkResult<(vk::PipelineLayout, vk::DescriptorSet)> {
    let kind = vk::DescriptorType::STORAGE_BUFFER;
    let binding = vk::DescriptorSetLayoutBinding::default()
        .descriptor_type(kind)
        .descriptor_count(1)
        .stage_flags(vk::ShaderStageFlags::ALL);
    let bindings: Vec<_> = (0..MAX_BUFFERS).map(|number| binding.binding(number)).collect();
    let sizes = [vk::DescriptorPoolSize { ty: kind, descriptor_count: MAX_BUFFERS }];
    // SAFETY: the pool has room for exactly this set.
    unsafe {
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let layouts = [device.create_descriptor_set_layout(&info, None)?];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(device.create_descriptor_pool(&info, None)?)
            .set_layouts(&layouts);
        let set = device.allocate_descriptor_sets(&info)?[0];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts);
        Ok((device.create_pipeline_layout(&info, None)?, set))
    }
}
