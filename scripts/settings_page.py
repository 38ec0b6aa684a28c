"""Prints docs/settings.md, from the declarations of the settings."""

from lvq_perception import settings

GROUPS = {
    settings.Startup: "`recognizer`",
    settings.Recipe: "`recognizer` and commands; `feature_node` takes the first two",
    settings.Runtime: "`recognizer`, `feature_node` and commands",
    settings.Cores: "`recognizer`, `feature_node` and commands",
    settings.Camera: "`recognizer` and `feature_node`",
    settings.SecondCamera: "`recognizer`",
    settings.Tracking: "`recognizer` and `feature_node`",
    settings.Streaming: "`recognizer`",
    settings.Supervision: "`supervisor`",
    settings.Ground: "`obstacle_node`",
    settings.SecondMounting: "`obstacle_node`",
    settings.Web: "`web_node`",
    settings.Mqtt: "`mqtt_node`",
}
INTRODUCTION = """# Settings

Each setting is a ROS parameter, and where a command takes it, a flag: `max_prototypes` is
`--max-prototypes`. A *live* one can be changed with `ros2 param set` at any time; the others only
while the node is unconfigured. `1` is fine for a float. A misspelt name is reported in the log and
the diagnostics. `scripts/settings_page.py` makes this page from `lvq_perception/settings.py`."""


def row(name: str, setting: settings.Setting) -> str:
    default = f"`{str(setting.default).lower()}`" if setting.default != "" else ""
    values = ", ".join(f"`{choice}`" for choice in setting.choices)
    if setting.range:
        values = f"{setting.range[0]:g} to {setting.range[1]:g}"
    return f"| `{name}` | {default} | {values} | {'yes' * setting.live} | {setting.help} |"


print(INTRODUCTION)
for group, users in GROUPS.items():
    print(f"\n## {group.__name__}\n\n{group.__doc__} For {users}.\n")
    print("| Name | Default | Values | Live | Meaning |\n|---|---|---|---|---|")
    for name, setting in group.declared().items():
        if group is not settings.Streaming or name not in settings.Tracking.declared():
            print(row(name, setting))
