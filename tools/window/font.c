#include "font.h"

#include <math.h>
#include <stdbool.h>

enum { FIRST = ' ', COUNT = 95, COLUMNS = 16, ROWS = 6, DETAIL = 2 };
enum { CELL_WIDTH = FONT_WIDTH * DETAIL, CELL_HEIGHT = FONT_HEIGHT * DETAIL };
enum { WIDTH = COLUMNS * CELL_WIDTH, HEIGHT = ROWS * CELL_HEIGHT };

/* A stroke is a run of points, each two digits: x from 0 to 4, and y from 0 at the top to 6 on the base line and 8
 * below it. A space lifts the pen. */
/* clang-format off */
static const char *const letters[COUNT] = {
    /*   ! " # */ "", "2024 26", "1011 3031", "1016 3036 0242 0444",
    /* $ % & ' */ "4111021333443505 2026", "0640 0010110100 3545463635", "46121120310405162644", "2021",
    /* ( ) * + */ "30121537", "10323517", "2125 0244 0442", "2226 0444",
    /* , - . / */ "2617", "0444", "26", "0640",
    /* 0 1 2 3 */ "103041453616050110 23", "112026 1636", "0110304142050646", "01103041423323 334445361605",
    /* 4 5 6 7 */ "36300444", "400002324345361605", "30100105163645443303", "004016",
    /* 8 9 : ; */ "103041423313020110 1304051636454433", "16364541301001021343", "22 26", "22 2617",
    /* < = > ? */ "410345", "0242 0444", "014305", "01103041422324 26",
    /* @ A B C */ "4616050110304144242242", "060110304146 0444", "06003041423303 3344453606", "4130100105163645",
    /* D E F G */ "00304145360600", "40000646 0333", "400006 0333", "41301001051636454323",
    /* H I J K */ "0006 4046 0343", "1030 2026 1636", "4045361605", "0006 401346 0313",
    /* L M N O */ "000646", "0600234046", "06004640", "103041453616050110",
    /* P Q R S */ "06003041433404", "103041453616050110 2547", "06003041423303 2346", "413010010213334445361605",
    /* T U V W */ "0040 2026", "000516364540", "002640", "0006234640",
    /* X Y Z [ */ "0046 0640", "002340 2326", "00400646", "30101737",
    /* \ ] ^ _ */ "0046", "10303717", "022042", "0747",
    /* ` a b c */ "1021", "12324346 4414051646", "00063645433202", "421203051646",
    /* d e f g */ "40461605031242", "044443321203051636", "40201116 0232", "461605031242473818",
    /* h i j k */ "0006 02324346", "122226 1636 20", "2232372818 30", "0006 421446 0414",
    /* l m n o */ "1020253646", "0602324346 2226", "0602324346", "123243453616050312",
    /* p q r s */ "08023243453606", "48421203051646", "0206 04223243", "4212031434453606",
    /* t u v w */ "10152646 0242", "0205164642", "022642", "0216233642",
    /* x y z { */ "0246 0642", "02051646 42473818", "02420646", "30212213242536",
    /* | } ~   */ "2027", "10212233242516", "04133443",
};
/* clang-format on */

/* Most strokes then fall on the middle of a pixel. */
static SDL_FPoint point_at(const char *digits) {
    return (SDL_FPoint){1.5F + 1.25F * (float)(digits[0] - '0'), 2.5F + 1.5F * (float)(digits[1] - '0')};
}

static float distance_to_segment(SDL_FPoint p, SDL_FPoint a, SDL_FPoint b) {
    const float dx = b.x - a.x, dy = b.y - a.y;
    const float along = ((p.x - a.x) * dx + (p.y - a.y) * dy) / fmaxf(dx * dx + dy * dy, 1e-6F);
    const float t = SDL_clamp(along, 0, 1);
    return hypotf(p.x - a.x - t * dx, p.y - a.y - t * dy);
}

static float ink_at(const char *strokes, SDL_FPoint p) {
    float nearest = FONT_HEIGHT;
    for (const char *at = strokes; *at; at += at[2] == ' ' ? 3 : 2) {
        const bool first = at == strokes || at[-1] == ' ';
        const bool dot = first && at[2] < '0';
        const float distance = distance_to_segment(p, point_at(first ? at : at - 2), point_at(at));
        nearest = fminf(nearest, dot ? distance - 0.3F : distance);
    }
    return SDL_clamp((0.62F - nearest) * DETAIL + 0.5F, 0, 1);
}

SDL_Texture *font_create_texture(SDL_Renderer *renderer) {
    SDL_Surface *sheet = SDL_CreateRGBSurfaceWithFormat(0, WIDTH, HEIGHT, 32, SDL_PIXELFORMAT_ARGB8888);
    if (!sheet) {
        return NULL;
    }
    for (int y = 0; y < HEIGHT; y++) {
        Uint32 *row = (Uint32 *)sheet->pixels + (ptrdiff_t)y * sheet->pitch / 4;
        for (int x = 0; x < WIDTH; x++) {
            const int index = y / CELL_HEIGHT * COLUMNS + x / CELL_WIDTH;
            const SDL_FPoint p = {((float)(x % CELL_WIDTH) + 0.5F) / DETAIL,
                                  ((float)(y % CELL_HEIGHT) + 0.5F) / DETAIL};
            row[x] = (Uint32)(255 * ink_at(index < COUNT ? letters[index] : "", p)) << 24 | 0xFFFFFF;
        }
    }
    SDL_Texture *texture = SDL_CreateTextureFromSurface(renderer, sheet);
    SDL_FreeSurface(sheet);
    if (texture) {
        SDL_SetTextureScaleMode(texture, SDL_ScaleModeLinear);
    }
    return texture;
}

SDL_FRect font_find(char letter) {
    const int index = (letter >= FIRST && letter < FIRST + COUNT ? letter : '?') - FIRST;
    const int row = index / COLUMNS;
    return (SDL_FRect){(float)(index % COLUMNS) / COLUMNS, (float)row / ROWS, 1.0F / COLUMNS, 1.0F / ROWS};
}
