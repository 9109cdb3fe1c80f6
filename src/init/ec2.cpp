// The recipe for one GPU instance on Amazon EC2.
#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "doctor/host.h"
#include "init/recipe.h"

namespace warpsight::setup {
namespace {

struct Family {
  std::string_view name, gpu;
  Version capability;
  bool arm = false;
};

constexpr Family kFamilies[] = {
    {"p3", "V100", {7, 0}},           {"p3dn", "V100", {7, 0}}, {"g4dn", "T4", {7, 5}},  {"g5g", "T4G", {7, 5}, true},
    {"p4d", "A100", {8, 0}},          {"p4de", "A100", {8, 0}}, {"g5", "A10G", {8, 6}},  {"g6", "L4", {8, 9}},
    {"g6e", "L40S", {8, 9}},          {"p5", "H100", {9, 0}},   {"p5e", "H200", {9, 0}}, {"p5en", "H200", {9, 0}},
    {"g7e", "RTX PRO 6000", {12, 0}},
};
constexpr const char* kDefaultMinutes = "120";

const Family& family_of(const std::string& type) {
  const size_t dot = type.find('.');
  const bool has_size = dot != std::string::npos && dot + 1 < type.size() &&
                        type.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789", dot + 1) == std::string::npos;
  std::vector<std::string> names;
  for (const Family& family : kFamilies) {
    if (has_size && type.substr(0, dot) == family.name) return family;
    names.emplace_back(family.name);
  }
  throw Error(text("--instance-type: '{}' is no GPU instance that the recipe knows", type),
              text("Give a size of {}, such as g6.xlarge.", join(names, ", ")));
}

// This machine's driver and GPU say nothing of the instance's, but its processor is that of the tarball at hand.
Target target_for(const RecipeRequest& request, const Family& family) {
  const Architecture& architecture = architecture_of(family.capability);
  Target target{.arm = family.arm, .gpus = {family.capability}, .reason = "as asked"};
  if (!request.arch.empty() && is_arm_flag(request.arch) != family.arm) {
    throw Error(text("{} instances are not {}", family.name, request.arch),
                "Leave out --arch: the instance type decides it.");
  }
  if (request.cuda.empty()) {
    const bool dropped = architecture.dropped_by(kDefaultCuda);
    target.image = image_up_to(dropped ? Version{architecture.last_cuda_major, 99} : kDefaultCuda);
    target.reason = dropped ? text("the last for a {}", family.gpu) : "the default";
    return target;
  }
  target.image = image_for_flag(request.cuda);
  if (architecture.works_with(target.image.cuda)) return target;
  const std::string needed = architecture.dropped_by(target.image.cuda)
                                 ? text("{} or older", architecture.last_cuda_major)
                                 : architecture.first_cuda.str() + " or newer";
  throw Error(text("the {} of a {} instance needs CUDA {}", family.gpu, family.name, needed),
              "Leave out --cuda, or choose another --instance-type.");
}

// The open kernel modules begin with Turing, and Blackwell has no others.
bool needs_open_modules(const Family& family) { return family.capability.major >= 10; }

// Those on which the same toolkit, kernel modules and PyTorch work.
std::vector<std::string> fitting_families(const Target& target, bool open_modules) {
  const std::optional<TorchBuild> torch = target.torch();
  std::vector<std::string> names;
  for (const Family& family : kFamilies) {
    const Architecture& architecture = architecture_of(family.capability);
    const bool driver_fits = open_modules ? architecture.last_driver == 0 : !needs_open_modules(family);
    const bool torch_fits = !torch || torch->runs_on(family.capability, family.arm);
    if (family.arm == target.arm && architecture.works_with(target.image.cuda) && driver_fits && torch_fits)
      names.emplace_back(family.name);
  }
  return names;
}

}  // namespace

Recipe ec2_recipe(const RecipeRequest& request) {
  std::string type = request.instance_type;
  if (type.empty()) {
    type = is_arm_flag(request.arch.empty() ? describe_host(SystemFiles(request.root)).processor : request.arch)
               ? "g5g.xlarge"
               : "g6.xlarge";
  }
  const Family& family = family_of(type);
  Recipe recipe{request.folder, target_for(request, family)};
  const Target& target = recipe.target;
  if (!target.torch())
    recipe.target.warnings.push_back(
        text("No PyTorch build has kernels for a {}, so it gets the one for the CPU.", family.gpu));

  const bool open_modules = target.image.cuda.major >= 13 || needs_open_modules(family);
  const std::vector<std::string> families = fitting_families(target, open_modules);
  std::string release(target.image.ubuntu);
  std::erase(release, '.');
  TemplateValues values = target.values();
  values.insert({{"INSTANCE_TYPE", type},
                 {"FAMILIES", join(families, ", ")},
                 {"FAMILY_PATTERN", join(families, "|")},
                 {"DRIVER", std::to_string(driver_for_cuda(std::max(kDefaultCuda, target.image.cuda)))},
                 {"DRIVER_PACKAGE", open_modules ? "nvidia-open" : "cuda-drivers"},
                 {"REPOSITORY", text("ubuntu{}/{}", release, target.arm ? "sbsa" : "x86_64")},
                 {"VOLUME", release == "2204" ? "ebs-gp2" : "ebs-gp3"},
                 {"DEFAULT_MINUTES", kDefaultMinutes},
                 {"MINUTES", "${ShutdownMinutes}"}});
  values["CLOUD_INIT"] = fill_template("ec2/cloud-init.yaml.in", values);
  values["MINUTES"] = kDefaultMinutes;
  for (const char* name : {"template.yaml", "cloud-init.yaml", "launch.sh"}) recipe.add("ec2", name, values);
  recipe.next_steps = {
      text("{} KEY_PAIR YOUR_ADDRESS/32    # starts a {}, billed until it stops after {} minutes",
           shell_quote(recipe.path_of("launch.sh")), type, kDefaultMinutes),
      "warpsight record --ssh ubuntu@ADDRESS --send app -- ./app    # launch.sh prints this with the address",
      "aws cloudformation delete-stack --stack-name warpsight    # destroys the instance and its disk"};
  return recipe;
}

}  // namespace warpsight::setup
