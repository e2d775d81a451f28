#include "backend/cuda/helper/textures.hpp"

#include "backend/cuda/helper/adapter.hpp"

namespace gpudap::backend::helper {
namespace {

/// These two are the beginnings of `CUDA_RESOURCE_DESC` and `CUDA_TEXTURE_DESC`.
struct TextureResource {
    static constexpr int line = 2;
    static constexpr int rows = 3;

    int kind;
    std::uint64_t start;
    std::uint32_t format;
    std::uint32_t channels;
    /// A line has only this, and counts it in bytes.
    std::uint64_t width;
    std::uint64_t height;
    std::uint64_t pitch;
};

struct TextureSampling {
    static constexpr std::uint32_t normalised = 2;

    std::array<int, 3> edges;
    int filters;
    std::uint32_t flags;
};

/// The result is 0 for a `CUarray_format` that no buffer can have.
std::uint32_t texel_size_of(const TextureResource& resource) {
    constexpr std::uint32_t first_normalised = 0xc0;
    if (const std::uint32_t index = resource.format - first_normalised; index < 12)
        return (1U << (index % 3)) << (index / 3 % 2);
    switch (resource.format) {
        case 0x01:
        case 0x08: return resource.channels;
        case 0x02:
        case 0x09:
        case 0x10: return 2 * resource.channels;
        case 0x03:
        case 0x0a:
        case 0x20: return 4 * resource.channels;
        case 0x50: return 4;
        default: return 0;
    }
}

Texture describe_texture(std::uint64_t key, const TextureResource& resource, const TextureSampling& sampling) {
    const std::uint32_t size = texel_size_of(resource);
    Texture texture{.key = key, .start = resource.start, .texel_size = static_cast<std::uint8_t>(size)};
    if (resource.kind == TextureResource::line) {
        texture.sizes = {static_cast<std::uint32_t>(resource.width / size), 1};
        texture.edges = {Texture::Edge::border, Texture::Edge::border};
        return texture;
    }
    texture.sizes = {static_cast<std::uint32_t>(resource.width), static_cast<std::uint32_t>(resource.height)};
    texture.pitch = static_cast<std::uint32_t>(resource.pitch);
    texture.is_normalised = (sampling.flags & TextureSampling::normalised) != 0;
    texture.filters = sampling.filters != 0;
    for (std::size_t axis = 0; axis < texture.edges.size(); ++axis) {
        const auto edge = static_cast<Texture::Edge>(sampling.edges[axis]);
        // Only normalised coordinates wrap or mirror.
        texture.edges[axis] = texture.is_normalised || edge == Texture::Edge::border ? edge : Texture::Edge::clamp;
    }
    return texture;
}

std::uint64_t key_of(Word handle) {
    return handle + Texture::first_key_of(current_device());
}

}  // namespace

Result on_create_texture(Call& call) {
    const Result result = call.forward();
    if (result != success) return result;
    const TextureResource& resource = *as_pointer<const TextureResource>(call.arguments[1]);
    const std::uint64_t key = key_of(call.word_behind(0));
    const Locked locked;
    shared().gpu.textures.remove(key);
    const bool is_in_buffer = resource.kind == TextureResource::line || resource.kind == TextureResource::rows;
    if (!is_in_buffer || texel_size_of(resource) == 0) return result;
    const TextureSampling& sampling = *as_pointer<const TextureSampling>(call.arguments[2]);
    if (!shared().gpu.textures.add(describe_texture(key, resource, sampling))) shared().has_unlisted_textures = true;
    return result;
}

Result on_destroy_texture(Call& call) {
    const std::uint64_t key = key_of(call.arguments[0]);
    {
        const Locked locked;
        shared().gpu.textures.remove(key);
    }
    return call.forward();
}

}  // namespace gpudap::backend::helper
