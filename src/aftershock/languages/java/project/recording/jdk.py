"""Find the JDK that the build would use, and build the agent with it, so that we ship no binary."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Final

_JAR: Final = "agent.jar"
# On the boot class path, every class loader finds it.
_MANIFEST: Final = f"Premain-Class: aftershock.Agent\nCan-Retransform-Classes: true\nBoot-Class-Path: {_JAR}\n"


def version() -> str:
    """Such as "21.0.4"; "unknown" behind a version manager's shim, and "" if there is no Java."""
    if not (java := _tool("java")):
        return ""
    try:
        release = (Path(java).resolve().parent.parent / "release").read_text(encoding="utf-8", errors="replace")
    except OSError:
        return "unknown"
    found = re.search(r'(?m)^JAVA_VERSION="(.+)"', release)
    return found[1] if found else "unknown"


def build_agent(folder: Path) -> Path | None:
    """None if it cannot be built. It is for Java 8, since the tests may run on an older JDK than the build does."""
    from zipfile import ZipFile

    if not (javac := _tool("javac")):
        return None
    classes, sources = folder / "classes", sorted(Path(__file__).parent.glob("*.java"))
    quick = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none"]
    words = [javac, *quick, "-source", "8", "-target", "8", "-cp", str(classes), "-d", str(classes), *map(str, sources)]
    try:
        classes.mkdir()
        subprocess.run(words, check=True, capture_output=True, stdin=subprocess.DEVNULL)
        with ZipFile(folder / _JAR, "w") as jar:
            jar.writestr("META-INF/MANIFEST.MF", _MANIFEST)
            for file in sorted(classes.rglob("*.class")):
                jar.write(file, file.relative_to(classes).as_posix())
    except (OSError, subprocess.CalledProcessError):
        return None
    return folder / _JAR


def _tool(name: str) -> str | None:
    home = os.environ.get("JAVA_HOME")
    return shutil.which(name, path=os.path.join(home, "bin") if home else None)
