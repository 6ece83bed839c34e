"""What any program needs of its host: settings, files, HTTP, time limits and telemetry."""
