//! The search of a page for a portrait that is too small to be seen in the page's thumbnail.
//!
//! The page is cut into overlapping tiles of a few sizes, and each is searched as a thumbnail.

use super::Thumbnail;
use super::look::{Guess, Looker};
use super::pose::{Frame, Pose};
use super::search::turning;
use crate::plane::SampledPlane;

/// Samples along the shorter side that leave enough between the eyes of the smallest face.
pub(super) const PAGE_SIDE: usize = 512;
/// The widths of the tiles, as shares of the shorter side. The last finds eyes that are a fortieth
/// of it apart; those of a passport photograph on an A4 page are a twenty-fifth.
const TILES: [f32; 3] = [1.0, 0.5, 0.25];
/// The eye distance that is tried, as a share of a tile. A rough look reaches over a factor of two.
const SCALE: f32 = 0.14;
/// A narrower tile, in pixels, could only hold a face that is too coarse to be recognised.
const NARROWEST_TILE: f32 = 128.0;
/// The share of its width and height by which a tile follows another, so that any face of the sizes
/// searched for lies whole in one of them.
const STEP: f32 = 0.62;
/// Beyond this ratio of the sides, an image is no page.
const LONGEST: f32 = 8.0;

/// The tiles of a page: the top left corner and the size of each, in pixels.
pub(super) fn tiles(page: Frame) -> impl Iterator<Item = ([f32; 2], [usize; 2])> {
    let is_page = page.extent.iter().all(|&side| side <= LONGEST);
    let widths = TILES.into_iter().filter(move |width| width * page.unit >= NARROWEST_TILE);
    widths.filter(move |_| is_page).flat_map(move |width| {
        let size = [width, width * Thumbnail::HEIGHT as f32 / Thumbnail::WIDTH as f32];
        let size = [0, 1].map(|axis| size[axis].min(page.extent[axis]));
        let starts = move |axis: usize| {
            let room = page.extent[axis] - size[axis];
            let steps = (room / (STEP * size[axis])).ceil();
            (0..=steps as usize).map(move |at| page.unit * room * at as f32 / steps.max(1.0))
        };
        let pixels = size.map(|side| (side * page.unit) as usize);
        starts(1).flat_map(move |y| starts(0).map(move |x| ([x.round(), y.round()], pixels)))
    })
}

impl Looker {
    /// The faces that the tiles of `luma` show, placed on the whole `page`.
    pub fn search_page(&mut self, luma: &SampledPlane, page: Frame) -> Vec<Guess> {
        let cut = |(corner, size)| (corner, Thumbnail::new(&luma.part(corner, size), None));
        let tiles: Vec<([f32; 2], _)> = tiles(page).map(cut).collect();
        turning(|turn| {
            let mut faces = Vec::new();
            for (corner, tile) in &tiles {
                let frame = Frame::of(tile.image_size());
                self.load(0, tile, frame);
                let found = self.search(0, frame, &[SCALE], turn);
                faces.extend(found.into_iter().map(|face| {
                    let Pose { centre, axis } = face.pose;
                    let centre =
                        [0, 1].map(|at| (corner[at] + centre[at] * frame.unit) / page.unit);
                    let axis = axis.map(|part| part * frame.unit / page.unit);
                    Guess { pose: Pose { centre, axis }, ..face }
                }));
            }
            faces
        })
    }
}
