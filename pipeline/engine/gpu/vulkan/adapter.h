/* The physical devices that can run our kernels. */
#pragma once

#include "pipeline/engine/gpu/backend.h"
#include "pipeline/engine/gpu/vulkan/driver.h"

typedef struct Adapter {
    VkPhysicalDevice handle;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceVulkan11Properties properties11;
    VkPhysicalDeviceVulkan12Properties properties12;
    VkPhysicalDeviceVulkan13Properties properties13;
    VkPhysicalDeviceMemoryProperties memory;
} Adapter;

/* Chained for Vulkan, so it must stay where it was filled in. */
typedef struct Features {
    VkPhysicalDeviceFeatures2 v10;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceVulkan13Features v13;
} Features;

/* Turns on those that we use. */
void features_request(Features *features);

/* Returns how many there are, at least one: cards first, then integrated GPUs, then software. */
int adapters_find(const Vulkan *vulkan, Adapter adapters[MAX_GPUS], FlnError *error);
void adapter_describe(const Adapter *adapter, int index, GpuInfo *info);
