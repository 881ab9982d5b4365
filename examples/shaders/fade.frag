#version 450
layout(location = 0) in float depth;
layout(location = 0) out float fog;

float fade(float x, float scale) {
    float y = x * scale;
    if (y > 1.0) y = 1.0;
    return y;
}

void main() {
    float unused = sqrt(depth);
    fog = fade(depth, 1.0);
}
