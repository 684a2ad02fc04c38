use cibp::diagnostics::Trace;
use cibp::io::pictures::{ImageGrid, NetDrawing, PictureError, Scale, plot_traces};
use cibp::net::{Network, UnitParameters};
use cibp::prelude::*;
use cibp::prior::{Edge, Structure};

use crate::scratch::Scratch;

/// The picture's pixels, by row and column.
fn pixels(grid: ImageGrid, images: &DMatrix<f64>) -> Vec<Vec<[u8; 3]>> {
    let scratch = Scratch::empty();
    grid.write_png(&scratch, images).unwrap();
    let mut reader = png::Decoder::new(std::io::Cursor::new(scratch.bytes())).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    bytes.chunks(frame.line_size).map(|row| row.as_chunks().0.to_vec()).collect()
}

fn full_layer(children: usize, parents: usize) -> Structure {
    let edges = (0..children * parents).map(|k| Edge { layer: 0, child: k / parents, parent: k % parents });
    Structure::from_edges(children, edges).unwrap()
}

#[test]
fn images_are_row_major_zoomed_and_laid_out_in_reading_order() {
    let images = DMatrix::from_fn(3, 6, |image, pixel| (100 * image + pixel) as f64);
    let grid = ImageGrid::new(2, 3).columns(2).zoom(2).scale(Scale::Range { black: 0.0, white: 255.0 });
    let picture = pixels(grid, &images);
    assert_eq!((picture.len(), picture[0].len()), (14, 18));
    for (y, x, grey) in [(2, 2, 0), (3, 3, 0), (2, 4, 1), (4, 2, 3), (2, 10, 100), (11, 7, 205)] {
        assert_eq!(picture[y][x], [grey; 3], "at {y}, {x}");
    }
}

#[test]
fn missing_pixels_are_not_grey_and_signs_have_their_own_colours() {
    let images = DMatrix::from_row_slice(2, 4, &[-2.0, 0.0, 2.0, f64::NAN, -0.01, 0.0, 0.01, f64::NAN]);
    let grid = ImageGrid::new(1, 4).columns(1);
    let greys = pixels(grid, &images);
    assert_eq!(greys[2][2..5], [[0; 3], [128; 3], [255; 3]]);
    assert_ne!(greys[2][5][0], greys[2][5][2]);

    let signed = pixels(grid.scale(Scale::Signed), &images);
    let [negative, zero, positive] = [2, 3, 4].map(|x| signed[2][x]);
    assert!(negative[2] > negative[0] && zero == [255; 3] && positive[0] > positive[2]);
    assert_eq!(signed[2], signed[5], "each image has its own scale");
}

#[test]
fn impossible_grids_are_errors() {
    let (grid, images) = (ImageGrid::new(2, 2), DMatrix::zeros(3, 4));
    assert!(matches!(ImageGrid::new(usize::MAX, 2).to_png(&images), Err(PictureError::ImageShape { .. })));
    assert!(matches!(grid.to_png(&DMatrix::zeros(0, 4)), Err(PictureError::Empty { .. })));
    assert!(matches!(grid.columns(0).to_png(&images), Err(PictureError::Empty { .. })));
    assert!(matches!(grid.zoom(usize::MAX).to_png(&images), Err(PictureError::TooLarge { .. })));
    let reversed = grid.scale(Scale::Range { black: 1.0, white: f64::NAN });
    assert!(matches!(reversed.to_png(&images), Err(PictureError::BadRange { .. })));
}

#[test]
fn names_stay_text() {
    let drawing = NetDrawing::new(&full_layer(2, 1)).names(["<script>&amp;\0", "a\"]; \\N\n"]).unwrap();
    let (svg, dot) = (drawing.to_svg(), drawing.to_dot());
    assert!(svg.contains(">&lt;script&gt;&amp;amp; <") && !svg.contains("<script"), "{svg}");
    assert!(dot.contains(r#"label="a\"]; \\N "]"#) && dot.contains("&amp;amp;"), "{dot}");
    assert!(matches!(drawing.names(["one"]), Err(PictureError::NameCount { names: 1, units: 2 })));
}

#[test]
fn a_crowded_svg_shows_the_strongest_edges_and_says_so() {
    let weight = |edge: Edge| if edge.child == 7 { -5.0 } else { 1.0 };
    let drawing = NetDrawing::new(&full_layer(30, 10)).weights(weight).most_edges(10);
    let svg = drawing.to_svg();
    assert_eq!((svg.matches("<path").count(), svg.matches("#2166ac").count()), (10, 10));
    assert_eq!(svg.matches("<circle").count(), 40);
    assert!(svg.contains("300 edges") && svg.contains("10 strongest shown"));
    assert_eq!(drawing.to_dot().matches("->").count(), 300);
}

#[test]
fn bare_nets_and_odd_weights_draw_without_nan() {
    for (parents, weight) in [(0, 1.0), (2, 0.0), (2, f64::NAN), (2, f64::INFINITY)] {
        let drawing = NetDrawing::new(&full_layer(3, parents)).weights(|_| weight);
        let both = drawing.to_svg() + &drawing.to_dot();
        assert!(!both.contains("NaN") && !both.contains("inf"), "{both}");
    }
}

#[test]
fn a_long_trace_makes_a_small_plot_that_breaks_at_gaps() {
    let mut trace = Trace::new();
    for draw in 0..100_000 {
        let value = if (40_000..60_000).contains(&draw) { f64::NAN } else { f64::from(draw % 7) };
        trace.record([("a<b", value)]);
    }
    let svg = plot_traces(&[trace]);
    let path = svg.lines().find(|line| line.starts_with("<path")).unwrap();
    assert_eq!(path.matches('M').count(), 2);
    assert!(svg.len() < 20_000 && svg.contains(">a&lt;b<") && !svg.contains("NaN"));
    assert!(plot_traces(&[]).ends_with("</svg>\n"));
}

#[test]
fn a_renamed_cause_stays_text() -> cibp::Result<()> {
    let child = UnitParameters::new(0.0, 10.0).parent(0, 1.0);
    let network = Network::new(vec![vec![child; 3], vec![UnitParameters::new(0.0, 1.0)]], [Identity])?;
    let data = Dataset::from_matrix_as(DMatrix::zeros(2, 3), ColumnSpec::raw())?;
    let mut posterior = Posterior::new();
    posterior
        .keep(&DeepBeliefNet::builder(data).start_from(network).build(&mut StdRng::seed_from_u64(1))?)?;
    let mut outline = posterior.outline()?;
    outline.causes[0].name = "<R&D \"".into();
    assert!(!outline.to_svg().contains("<R") && outline.to_svg().contains("&lt;R&amp;D \" on 0"));
    assert!(outline.to_dot().contains(r#"label="<R&amp;D \"""#));
    Ok(())
}
