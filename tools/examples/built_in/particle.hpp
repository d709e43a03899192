#pragma once

struct Particle {
    float position;
    float velocity;
};
