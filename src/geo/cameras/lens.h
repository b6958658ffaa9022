/* Where each lens of a camera sees a far point, by the frames' tags. */
#ifndef SPATE_GEO_CAMERAS_LENS_H
#define SPATE_GEO_CAMERAS_LENS_H

typedef struct spate_xy {
    double x, y;
} spate_xy;

typedef enum spate_lens_model {
    SPATE_LENS_UNKNOWN,
    SPATE_LENS_SHIFTED,     /* like the camera's other lenses, but for its centre */
    SPATE_LENS_PERSPECTIVE, /* Brown's */
    SPATE_LENS_FISHEYE,     /* Pix4D's */
} spate_lens_model;

typedef struct spate_lens {
    spate_lens_model model;
    spate_xy center, focal; /* in pixels */
    double radial[3], tangential[2];
    double fisheye[4];   /* a polynomial in the angle from the axis, in right angles */
    double to_rig[3][3]; /* takes a ray to a frame of reference that all the lenses share */
} spate_lens;

/* Sets `to_rig` from Pix4D's angles about x, y and z, in degrees. */
void spate_lens_set_rotation(spate_lens *lens, const double *degrees);

/* Sets `to_rig` from DJI's homography of undistorted pixels, given by rows. */
void spate_lens_set_homography(spate_lens *lens, const double *rows);

/* Returns the pixel at which `to` sees the far point that `from` sees at this one. */
spate_xy spate_lens_transfer(const spate_lens *from, const spate_lens *to, spate_xy pixel);

#endif
