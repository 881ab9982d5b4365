vec3 tone_curve(vec3 light) {
    return light / (light + 1.0);
}
